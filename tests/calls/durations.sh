#!/usr/bin/env bash
# The program's own clock brackets each duration, however busy the machine is.
. "$(dirname "$0")/../lib/tracing.sh"

build_traced gcc "$here/naps.c"
./traced >measured
expect_equal "$(wc -l <measured)" 2
while read -r name inside outside; do
    duration=$(figure graft.data "$name" total_ns)
    expect_true "$duration > 0.9 * $inside && $duration < 1.1 * $outside"
done <measured
report_holds '(.functions | map(.self_ns) | add) == ([.tree[] | select(.depth == 0).total_ns] | add)' --tree
