#!/usr/bin/env bash
# --max-size keeps the newest events of all threads and processes, below the stack frames that were open then.
. "$(dirname "$0")/../lib/tracing.sh"

gcc -O2 -pthread "$here/long_runs.c" -o subject
retrace
expect_status 137 trace kill 0
before_kill=$(total graft.data .calls)
trace plain 0
others=$(($(total graft.data .calls) - 2)) # but for `first` and its `ticks`
retrace --max-size 256K

expect_status 137 trace kill 500000
expect_events_within 262144
call_paths | has '^main;first;ticks;tick [0-9]{5}$'
call_paths | has '^main;last;ticks;tick 100$'
report_holds '.lost == 0 and calls_of("first") == 0 and calls_of("last") == 1'
report_holds ".calls + .left_out.max_size == $before_kill + 500000"
graft report | has 'older calls left out on purpose'
mv graft.data killed

for run in busy:100000:400009 threads:100:1200801; do
    IFS=: read -r way count calls <<<"$run"
    trace "$way" "$count"
    [[ $way == threads ]] || expect_events_within 262144
    report_holds ".lost == 0 and calls_of(\"last\") == 1 and .left_out.max_size > 0 and
        .calls + .left_out.max_size == $others + $calls"
done
(($(find graft.data -name '*.calls' | wc -l) < 280)) || fail "the files of ended threads remain"

graft merge killed graft.data -o both
expect_equal "$(total both .calls)" "$(($(total killed .calls) + $(total graft.data .calls)))"
truncate -s 5000 killed/*.flight
expect_error 1 '\.flight: .*damaged' graft report killed

graft record calls --min-instructions 0 --max-size 128K -- ./subject children 100
expect_events_within 131072
report_holds '.lost == 0 and calls_of("last") == 1 and .calls + .left_out.max_size > 300000'

graft record calls --min-instructions 0 --max-size 64K --duration 0.3 -- ./subject endless
expect_events_within 65536
call_paths | has '^main;endless;ticks;tick '
expect_error 2 'at least 32K' graft record calls --max-size 1K -- true
