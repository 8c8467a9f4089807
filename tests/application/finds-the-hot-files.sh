#!/usr/bin/env bash
# With perf events and without, the libraries that do the work are found behind a shell and a launcher.
. "$(dirname "$0")/../lib/application.sh"

gcc -O2 "$tests/samples/no_perf_events.c" -o no-perf-events
for launcher in env ./no-perf-events; do
    rm -rf fast
    "$launcher" "$build/graft-sanitized" optimize -o fast --json -- sh -c './launcher 120 40; true' >result 2>err
    has 'may run twice' err
    has 'optimizing .*/libmajor.so$' err
    file_holds libmajor.so '.optimized and .share > 0.5 and .share < 0.9 and (.used_samples | not)'
    file_holds libminor.so '.optimized and .share > 0.1 and .share < 0.45'
    expect_bundled libmajor.so libminor.so
done
expect_equal "$(graft run fast -- ./launcher 1 1)" 0

graft optimize -o fast -- ./launcher 30 0 >summary
has '^ +[0-9.]+% +[0-9]+ kB +/.*/libmajor.so$' summary
has 'taken branches per 1,000 instructions: [0-9.]+ before' summary
has '^  graft run fast -- ./launcher 30 0$' summary
expect_bundled libmajor.so
