#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

source=$here/covered_lines.c

# expect_lines TRACEFILE RUNS
expect_lines() {
    grep -n '/\* ran [0-9]' "$source" | sed -E 's/:.* ran ([0-9]+).*/ \1/' |
        awk -v runs="$2" '{ print "DA:" $1 "," $2 * runs }' >expected
    expect_equal "$(wc -l <expected)" 6
    expect_equal "$(grep -vxFf "$1" expected || true)" ""
    has "^SF:$source$" "$1"
    has "^FNDA:$((10 * $2)),add_odd$" "$1"
    has '^FNDA:0,unused$' "$1"
}

for compile in 'gcc -O1 -no-pie' 'clang -O0' 'gcc -O0'; do
    $compile -g "$source" -o subject
    graft record counts -- ./subject
    graft export --to lcov -o coverage.info
    expect_lines coverage.info 1
done

lcov --summary coverage.info 2>&1 | has 'functions.*2 of 3 functions'
lcov -q -a coverage.info -a coverage.info -o twice.info
expect_lines twice.info 2
expect_equal "$(genhtml -q coverage.info -o pages 2>&1)" ""
has 'lineNoCov.*sum = 0' pages/counts/covered_lines.c.gcov.html

# Two rewrites of one build add up.
graft record counts --append --exact -- ./subject
graft export --to lcov -o coverage.info
expect_lines coverage.info 2

objcopy --only-keep-debug subject subject.debug
strip subject
objcopy --add-gnu-debuglink=subject.debug subject
not grep -q debug_line < <(readelf -SW subject)
graft record counts -- ./subject
graft export graft.data --to lcov -o separate.info
expect_lines separate.info 1

rm subject.debug
expect_error 1 'subject: has no debug information' graft export --to lcov -o out
expect_error 1 'subject: is a recorded program' graft export --to lcov -o subject
gcc -O2 -g "$source" -o subject
expect_error 1 'subject: is another build' graft export --to lcov -o out
not test -e out
