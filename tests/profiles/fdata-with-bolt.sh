#!/usr/bin/env bash
. "$(dirname "$0")/../lib/other_profilers.sh"

build_subject -Wl,--emit-relocs
counts_as_fdata 5000
llvm-bolt subject -instrument -instrumentation-file="$PWD/bolt.fdata" -o counting >/dev/null
./counting 5000 >/dev/null

# Both tools name, place and count the branches alike, the two local twins too.
edges_in exact.fdata >ours
has '^twin/1 ' ours
has ' twin/2 0 ' ours
edges_in bolt.fdata | diff - ours

# BOLT takes ours as it takes its own.
bolt_figures() {
    llvm-bolt subject -data "$1" -o bolted -reorder-blocks=ext-tsp -dyno-stats >log 2>&1
    not grep -iE 'stale|invalid|malformed' log
    expect_same_run bolted
    awk '/ : taken branches/ { print int($1 / 100) }' log
}
expect_equal "$(bolt_figures exact.fdata)" "$(bolt_figures bolt.fdata)"

# We take BOLT's as we take our own; for a stripped file, by the names in its debug file.
expected=$(taken_after subject exact.data)
objcopy --only-keep-debug subject subject.debug
objcopy --strip-all --add-gnu-debuglink=subject.debug subject stripped
for file in subject stripped; do
    expect_true "$(taken_after $file bolt.fdata) < $expected * 1.02"
    expect_same_run fast
done

# Samples go both ways too.
sample timer.perf -- ./subject 10000000
graft export timer.perf --to fdata --in subject -o timer.fdata
expect_equal "$(awk '$2 == "classify" { sum += $4 } END { print sum }' timer.fdata)" \
    "$(figure timer.perf classify self_samples)"
llvm-bolt subject -data timer.fdata -o bolted -reorder-blocks=ext-tsp | has ' [4-9] out of [0-9]+ functions'
perf2bolt subject -p timer.perf -nl -o theirs.fdata >/dev/null 2>&1
has '^no_lbr' theirs.fdata
graft optimize subject -o fast --profile theirs.fdata --json | jq -e '.functions_moved >= 5' >/dev/null
expect_same_run fast
