#!/usr/bin/env bash
. "$(dirname "$0")/../debugging.sh"

echo 'int unused(int n) { return __builtin_printf("%d", n) * n; }' >unused.cc
for flags in '-gdwarf-2' '-gdwarf64' '-ffunction-sections -Wl,--gc-sections unused.cc' '-fPIC -shared'; do
    # shellcheck disable=SC2086
    g++ -O2 -g $flags debugged.cc -o program
    graft optimize program -o shuffled --shuffle 1 >/dev/null
    expect_same_lines program shuffled llvm-symbolizer --output-style=GNU
done

# Whatever the DWARF holds, the program is rewritten and works.
g++ -O2 -g debugged.cc -o whole
for section in info abbrev line rnglists str; do
    read -r size offset < <(objdump -h whole | awk -v name=".debug_$section" '$2 == name { print $3, $6 }')
    for seed in 1 2 3; do
        SEED=$seed START=$((16#$offset)) SIZE=$((16#$size)) perl -0777 -pe '
            srand $ENV{SEED};
            for my $round (1 .. 4 ** $ENV{SEED}) { substr($_, $ENV{START} + rand $ENV{SIZE}, 1) = chr rand 256 }' \
            whole >damaged
        chmod +x damaged
        graft optimize damaged -o shuffled --shuffle 1 >/dev/null
        cmp <(./shuffled) <(./whole)
    done
done
