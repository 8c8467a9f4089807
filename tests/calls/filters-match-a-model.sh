#!/usr/bin/env bash
# Under each filter, the view, the report with its percentiles, the exports and the slowest calls are what a simple model
# makes of the whole timeline.
. "$(dirname "$0")/../lib/tracing.sh"

build_traced gcc "$here/requests.c"
trace 2800
expect_true "$(stat -c %s graft.data/*.calls | sort -n | tail -n 1) >= 3 * 131072" # so that a window needs a seek
fast_graft view --limit 1000 | has '\(left\)'
python3 "$tests/lib/filter_model.py" "$build/graft-sanitized"
