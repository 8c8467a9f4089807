#!/usr/bin/env bash
. "$(dirname "$0")/../lib/debug_info.sh"

cp "$here/debugged.cc" .

echo 'int unused(int n) { return __builtin_printf("%d", n) * n; }' >unused.cc
for flags in '-gdwarf-2' '-gdwarf64' '-ffunction-sections -Wl,--gc-sections unused.cc' '-fPIC -shared'; do
    # shellcheck disable=SC2086
    g++ -O2 -g $flags debugged.cc -o program
    graft optimize program -o shuffled --shuffle 1 >/dev/null 2>warnings
    not test -s warnings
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

# expect_warning SECTION OFFSET BYTES PATTERN: once, with the bytes put into the first of two units.
g++ -O2 -g unused.cc debugged.cc -o whole
expect_warning() {
    local start
    start=$(objdump -h whole | awk -v name=".debug_$1" '$2 == name { print $6 }')
    cp whole damaged
    printf '%b' "$3" | dd of=damaged bs=1 seek=$((16#$start + $2)) conv=notrunc status=none
    graft optimize damaged -o shuffled --shuffle 1 >/dev/null 2>warnings
    expect_equal "$(wc -l <warnings)" 1
    has "$4" warnings
}
expect_warning info 3 '\x7f' 'its DWARF is damaged$' # the length
expect_warning info 4 '\x63' 'some units of its DWARF are damaged' # the version
expect_warning info 12 '\x7f' 'some units of its DWARF are damaged' # the first entry's abbreviation
expect_warning line 4 '\x63' 'some units of its DWARF are damaged'
nm shuffled | awk '$2 == "t" && $3 == "main" { print $1 }' | graft symbolize -e shuffled | has 'debugged.cc:[1-9]'
