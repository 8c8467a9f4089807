#!/usr/bin/env bash
# An export spells out every stack of a deep recursion, but does not hold them all in memory.
. "$(dirname "$0")/../lib/harness.sh"

cat >deep.c <<'END'
long r(volatile long depth) { return depth ? r(depth - 1) + depth : 0; }
int main(void) { return r(10000) == 0; }
END
gcc deep.c -o deep
fast_graft record calls -- ./deep
for format in pprof folded; do
    /usr/bin/time -f %M -o kilobytes "$build/graft" export graft.data --to $format -o $format
    expect_true "$(<kilobytes) < 30000"
done
expect_true "$(zcat <pprof | wc -c) > 50000000 && $(wc -c <folded) > 50000000"
