#!/usr/bin/env bash
. "$(dirname "$0")/../lib/tracing.sh"

build_accesses gcc
graft record memory -o whole.data -- ./accesses
accesses_in whole.data >whole

# check_window SKIP LIMIT
check_window() {
    local options=(--start-after "$1" --stop-after "$2")
    awk -v first="$1" -v end=$(($1 + $2)) '(seen += $1 == "fetch") > first && seen <= end' whole >expected
    graft record memory "${options[@]}" -- ./accesses
    accesses_in graft.data | cmp expected -
    expect_equal "$(total graft.data '.lost + .gaps')" 0
    graft instrument memory accesses -o alone "${options[@]}" >/dev/null
    GRAFT_OUTPUT=$1.data ./alone
    accesses_in "$1.data" | cmp expected -
}

all=$(total whole.data .instructions)
check_window 0 1
check_window 1003 2
check_window 777 $((all - 1000))
check_window $((all - 501)) 9999
check_window $((all + 5)) 5

build_cases -pie
graft record memory --in cases --max-size 300K -- ./cases work 5000000 2>messages
has 'reached --max-size' messages
graft instrument memory cases --max-size 300K -o alone
GRAFT_OUTPUT=alone.data ./alone work 5000000
for recording in graft.data alone.data; do
    size=$(cat $recording/*.trace | wc -c)
    expect_true "$size > 100000 && $size < 301 * 1024"
    expect_near $(($(total $recording .lost) + $(figure $recording work stores))) 5000000 0.1
    graft view $recording --limit 1 2>&1 | has 'were lost'
done

expect_error 2 'stop-after' graft record memory --stop-after 0 -- true
expect_error 2 'max-size' graft record memory --max-size 3X -- true
expect_error 2 'physical goes with .memory' graft record counts --physical -- true
expect_error 2 'pid goes with' graft record memory --pid 1
