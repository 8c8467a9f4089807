#!/usr/bin/env bash
# A PLT stub is named after its import, and a part of a function after the function's symbol in a debug file.
. "$(dirname "$0")/../lib/sampling.sh"

# `whole` has two entries in the unwind table, as glibc's clone3 has.
cat >parts.c <<'C'
#include <time.h>
void imported(void), whole(long count);
__asm__(".text; .type whole, @function; whole: .cfi_startproc; nop; .cfi_endproc;"
        ".cfi_startproc; 1: dec %rdi; jnz 1b; ret; .cfi_endproc; .size whole, . - whole");
int main(void) {
    while (clock() < CLOCKS_PER_SEC / 4) {
        for (int i = 0; i < 100000; i++) imported();
        whole(100000);
    }
}
C
gcc -O2 -shared -fPIC -x c - -o libimported.so <<<'void imported(void) {}'
for style in -Wl,-z,lazy -Wl,-z,ibtplt; do
    gcc -O2 -g $style parts.c -L. -limported -Wl,-rpath,"$PWD" -o parts
    objcopy --only-keep-debug parts parts.debug
    objcopy --strip-all --add-gnu-debuglink=parts.debug parts
    record env --frequency 5000 -- ./parts
    expect_share ';main;imported@plt[ ;]' 0
    expect_share ';main;whole[ ;]' 0
    expect_equal "$(samples ';main;sub_')" 0
done
