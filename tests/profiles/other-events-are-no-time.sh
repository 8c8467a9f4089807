#!/usr/bin/env bash
. "$(dirname "$0")/../lib/other_profilers.sh"

build_subject -pie
perf record -q -e page-faults:u -c 1 -o faults -- ./subject 1 >/dev/null
fast_graft record samples -o timed -- ./subject 1000000 >/dev/null
samples_in() { fast_graft report "$1" --json | jq .samples; }

expect_error 1 'faults: would mix samples of time' graft merge timed faults -o both
expect_error 1 'timed: would mix samples of time' graft merge faults timed -o both
not test -e both

# --append can still put the two together. Then they are only counted.
fast_graft merge faults -o both
fast_graft record samples -o both --append -- ./subject 1000000 >/dev/null
graft report both --json | jq -e '.period_ns == 0 and all(.functions[]; .total_ns == 0)'
expect_true "$(samples_in both) > $(samples_in faults)"
