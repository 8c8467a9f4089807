#!/usr/bin/env bash
# labels: real long
# GHC puts tables between its functions and gives them no unwind information.
. "$(dirname "$0")/../lib/real_suite.sh"

workload() {
    expect_status 1 "$subjects/shellcheck" --norc --enable all --format gcc "$tests/lib/harness.sh" "$tests/lib/real_suite.sh"
}

check_results() {
    has 'real_suite.sh:[0-9]+:[0-9]+: note: .*\[SC2250\]$' "$1"
}

fast_graft inspect "$(command -v shellcheck)" | has 'in a file that mixes such code with data$'
real_suite "$(command -v shellcheck)"
