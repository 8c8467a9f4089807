#!/usr/bin/env bash
# The second host has its own name, and a monotonic clock that is a day ahead.
. "$(dirname "$0")/../lib/tracing.sh"

enter=(unshare --uts --time --fork)
((EUID == 0)) || enter+=(--map-root-user)
"${enter[@]}" true || skip "UTS and time namespaces are forbidden here"

# run_on HOST RANK CLOCK_OFFSET
run_on() {
    PMI_RANK=$2 GRAFT_OUTPUT=$1.data "${enter[@]}" --monotonic "$3" sh -ec "hostname $1; exec ./traced" >/dev/null
}

build_traced gcc "$here/naps.c"
start=$SECONDS
run_on north 0 0
run_on south 1 86400
run_on north 2 0
graft merge south.data north.data -o graft.data
expect_counts long_nap=3
report_holds '[.groups[] | [.rank, .host]] == [[0, "north"], [1, "south"], [2, "north"]]' --by rank
graft view >lines
expect_equal "$(grep -o '/r[0-9]' lines | uniq | paste -s -d ' ')" "/r0 /r1 /r2"
expect_true "$(awk 'END { print $1 }' lines) < $SECONDS - $start + 1"
graft export --to chrome -o trace.json
jq -e 'any(.traceEvents[]; .args.name == "rank 1: traced on south")' trace.json
