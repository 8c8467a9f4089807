#!/usr/bin/env bash
# One hardening compares each return address with a label. Another puts a trap behind returns and indirect jumps.
. "$(dirname "$0")/../lib/rewrites.sh"

cat >steps.c <<'END'
#include <stdio.h>
static int table[8] = {3, 1, 4, 1, 5, 9, 2, 6};
__attribute__((noinline)) int step(int n)
{
    switch (n % 7) {
    case 0: return table[n & 7] + 1;
    case 1: return n * 3;
    case 2: return n ^ 77;
    case 3: return n >> 2;
    case 4: return puts("") + n;
    default: return -n;
    }
}
int main(int count, char **words)
{
    int sum = 0;
    for (int i = 0; i < words[1][0]; i++)
        sum += table[step(i) & 7];
    printf("%d\n", sum);
}
END
for flags in '-fpie -pie' '-fno-pie -no-pie'; do
    # shellcheck disable=SC2086
    clang -O2 $flags -mspeculative-load-hardening steps.c -o named
    expect_left_in_place named main 'address inside it'
    strip -o subject named
    expect_rewrites_alike ./subject
done

# exits FILE SECTION: how many of `step` have a trap behind them, and how many have none.
exits() {
    objdump -d --no-show-raw-insn -j "$2" "$1" | awk '
        /^[0-9a-f]+ </ { inside = /<step[.>]/ }
        was_exit { $2 == "int3" ? trapped++ : bare++ }
        { was_exit = inside && ($2 == "ret" || /jmp +\*/) }
        END { print (trapped > 3), bare + 0 }'
}

gcc -O2 -mharden-sls=all steps.c -o subject
expect_equal "$(exits subject .text)" '1 0'
expect_rewrites_alike ./subject
for file in shuffled counted traced optimized; do
    expect_equal "$(exits $file .graft.text)" '1 0'
done
