#!/usr/bin/env bash
. "$(dirname "$0")/../profiled.sh"

build_subject
perf record -q -e page-faults:u -c 1 -o faults -- ./subject 1 >/dev/null
graft record samples -o timed -- ./subject 3000000 >/dev/null
samples_in() { graft report "$1" --json | jq .samples; }

expect_error 1 'faults: would mix samples of time' graft merge timed faults -o both
expect_error 1 'timed: would mix samples of time' graft merge faults timed -o both
not test -e both

# --append can still put the two together. Then they are only counted.
graft merge faults -o both
graft record samples -o both --append -- ./subject 3000000 >/dev/null
graft report both --json | jq -e '.period_ns == 0 and all(.functions[]; .total_ns == 0)'
expect_true "$(samples_in both) > $(samples_in faults)"
