#!/usr/bin/env bash
# --within and --min-time leave calls out as they are recorded, and count each of them apart from what is lost.
. "$(dirname "$0")/../lib/tracing.sh"

gcc -O2 -pthread "$here/long_runs.c" -o subject
retrace
trace serve 3000
all=$(total graft.data .calls)
adds_up=".lost == 0 and .calls + (.left_out | add) == $all"

# Recursion does not end a region early, and a longjmp out of it does end it.
for option in --min-instructions=0 --summary; do
    retrace --within '^request$' $option
    trace serve 3000
    expect_paths . <<'PATHS'
request 3000
request;request 3000
request;request;request 3000
request;request;request;nap 3
request;request;request;ticks 3000
request;request;request;ticks;tick 21000
PATHS
    report_holds "$adds_up and .left_out.min_time == 0"
done
graft report | has 'calls left out on purpose, as outside'

retrace --min-time 20ms --stacks '^nap$'
trace serve 3000
expect_events_within 80000
report_holds "$adds_up"' and calls_of("nap") == 3 and calls_of("request") >= 9 and .calls < 100'
report_holds '.filtered == 0' --min-time 20ms
expect_equal "$(graft view --function '^nap$' | grep -c 'serve at ')" 3

retrace --min-time 20ms --within '^request$' --max-size 64K
trace serve 3000
report_holds "$adds_up"' and calls_of("nap") == 3 and .left_out.within > 0 and .left_out.min_time > 0'
call_paths | not grep -v '^request'

# In a summary too, the calls that were left out become their caller's self time, up to the last buffer.
retrace --min-time 2ms --summary
trace plain 1000000
report_holds '.functions[] | select(.name == "first") | .total_ns == .max_ns'

g++ -O2 "$here/left_frames.cc" -o subject
retrace --within '^guarded'
trace exception
expect_paths . <<'PATHS'
guarded 3
guarded;clean_up 3
guarded;inner 3
PATHS
