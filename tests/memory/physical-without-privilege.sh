#!/usr/bin/env bash
# labels: slow long
. "$(dirname "$0")/../lib/tracing.sh"
. "$tests/lib/users.sh"

build_cases -static
check() {
    expect_equal "$(grep -c 'physical addresses are unavailable' messages)" 1
    fast_graft view "$1" | awk '$3 == "physical" { print $5 }' | sort | uniq -c | xargs | has '^[0-9]{2,} unavailable$'
    expect_error 1 'no physical addresses' graft simulate "$1" --physical
}

as_user ./graft record memory --physical -- ./cases fork 100 2>messages
check graft.data
graft instrument memory cases --physical -o alone
as_user env GRAFT_OUTPUT=alone.data ./alone threads 100 2>messages
check alone.data
