#!/usr/bin/env bash
# labels: slow long
. "$(dirname "$0")/../lib/other_profilers.sh"

build_subject -static-pie
gcc -O2 "$here/branch_stacks.c" -o branch_stacks
./branch_stacks stacks.perf ./subject 300 >/dev/null

# Two runs of a known trace: every edge has just the count that counting gives it.
counts_as_fdata 300
graft export stacks.perf --to fdata -o stacks.fdata
edges_in exact.fdata | awk '{ $5 *= 2; print }' >expected
expect_true "$(wc -l <expected) >= 20"
edges_in stacks.fdata | diff expected -

# Stacks of one entry have no runs, so what fell through is what is left over.
SINGLY=1 ./branch_stacks single.perf ./subject 300 >/dev/null
graft export single.perf --to fdata -o single.fdata
edges_in single.fdata | diff expected -

# perf reads the same branches from the file.
entries=$(perf script -i stacks.perf -F brstacksym | awk '{ for (i = 1; i < NF; i++) print $i }' |
    grep -c '^classify+[^/]*/on_usual+0x0/')
expect_equal "$entries" "$(awk '$2 == "classify" && $5 == "on_usual" { print $8 }' stacks.fdata)"

graft optimize subject -o fast --profile stacks.perf >/dev/null
expect_same_run fast

# Stacks of the rewrite lead back to the original's code.
./branch_stacks again.perf ./fast 400 >/dev/null
counts_as_fdata 400
ours=$(taken_after subject again.perf)
expect_same_run fast
expect_true "$ours < 1.25 * $(taken_after subject exact.data)"
