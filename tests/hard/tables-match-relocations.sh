#!/usr/bin/env bash
# The linker's relocations say what each jump table really holds. Graft sees only the stripped file.
. "$(dirname "$0")/../lib/harness.sh"

# check_tables LEAST_TABLES COMPILER ARGUMENT...: one may be missed, as where unoptimized gcc sums up an entry's
# address in steps. That costs only speed.
check_tables() {
    local figures tables found
    "${@:2}" -Wl,--emit-relocs -o linked
    strip linked -o stripped
    readelf -SW stripped | not grep '\.rela\.text'
    graft inspect stripped --json --tables >inspected.json
    figures=$(python3.11 "$tests/lib/compare_tables.py" linked inspected.json)
    read -r tables found <<<"$figures"
    echo "${*:2}: $found of $tables tables"
    expect_true "$tables >= $1 && $found >= $tables - 1"
}

echo 'int sqlite3_initialize(void); int main(void) { return sqlite3_initialize(); }' >driver.c
for flags in '-fPIE -pie' '-fno-pie -no-pie'; do
    read -ra placement <<<"$flags"
    check_tables 50 gcc -O2 "${placement[@]}" driver.c -l:libsqlite3.a -lm
    for compiler in gcc clang; do
        for level in -O0 -O2 -Os; do
            check_tables 12 $compiler $level "${placement[@]}" "$here/many_switches.c"
            ./stripped >expected
            fast_graft optimize stripped -o shuffled --shuffle 1 >/dev/null
            ./shuffled | cmp expected -
        done
    done
done
