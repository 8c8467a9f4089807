#!/usr/bin/env bash
# labels: slow long
. "$(dirname "$0")/../lib/tracing.sh"

# within_bounds ARGUMENT...: Graft's peak, in KiB, is less than half of the recording.
within_bounds() {
    command time -f %M -o peak "$build/graft" "$@" >out
    expect_true "$(<peak) < $size / 2"
}

build_traced gcc "$programs/endings.c"
trace return 4000000
size=$(du -sk --apparent-size graft.data | cut -f 1)
expect_true "$size > 60000"
within_bounds report
has ' 4000000 .* work$' out
within_bounds view --skip 8000000
has '} main$' out
within_bounds export --to pprof -o profile
within_bounds export --to perfetto -o trace
expect_true "$(stat -c %s trace) > 8000000 * 10"
