#!/usr/bin/env bash
# --summary counts each chain of callers exactly, in a bounded table, and needs no Graft beside the program.
. "$(dirname "$0")/../lib/tracing.sh"

gcc -O2 -pthread "$here/long_runs.c" -o subject
retrace --summary

expect_status 137 trace kill 1000000
expect_counts tick=1000100 first=1 last=1
expect_events_within 200000
report_holds '.is_summary and .folded.calls == 0'
graft export --to folded -o folded
has 'main;first;ticks;tick ' <folded
expect_error 1 'recorded with --summary' graft view
expect_error 1 'recorded with --summary' graft export --to perfetto -o out
expect_error 2 'need a timeline' graft report --from 1ms
report_holds 'calls_of("tick") == 100' --function '^last$'

trace serve 2000
report_holds '.functions[] | select(.name == "nap") | .calls == 2 and .p50_ns > 29e6 and .total_ns >= .max_ns + 30e6'
report_holds '.functions[] | select(.name == "request") | .calls == 6000 and .p50_ns < 29e6 and .max_ns >= 30e6'

# What the table has no room for is folded, and each function keeps its calls and its total.
trace deep 100000
expect_counts request=100001 tick=107
report_holds '.folded.calls > 99000'
trace chains 17
expect_counts left=131072 right=131071
expect_events_within 9000000
report_holds '.folded.calls > 0 and (.functions | INDEX(.name) | .main.total_ns >= .left.total_ns and
    .left.total_ns >= .left.self_ns + .right.self_ns and .left.total_ns == .left.max_ns)'
total=$(figure graft.data left total_ns)
report_holds ".functions[] | select(.name == \"left\").total_ns == $total" --depth 1000
report_holds ".callers[0].total_ns == $total" --callers '^left$'
trace threads 150
expect_counts worker=600 tick=1800100
report_holds '.threads + .folded.threads == 601 and .threads < 400'

# A file's total has the folded calls below it, also where those are another file's.
gcc -O2 -shared -fPIC -x c - -o libcaller.so <<<'int call(void (*function)(long)) { function(17); return 0; }'
gcc -O2 -pthread -Dmain=unused -c "$here/long_runs.c"
gcc -x c - -x none long_runs.o ./libcaller.so -o through <<<'void left(long), call(void *); int main() { call(left); }'
graft record calls --summary --min-instructions 0 -o through.data -- ./through
graft report through.data --by module --json | jq -e ".folded.calls > 0 and
    (.modules[] | select(.module | endswith(\"libcaller.so\")).total_ns >= $(figure through.data call total_ns))"

# A merged recording may have summaries and timelines.
mv graft.data summary
retrace
trace plain 5
graft merge summary graft.data -o both
expect_equal "$(figure both tick calls)" 1800205

expect_error 2 'bounded anyway' graft record calls --summary --max-size 1M -- true
expect_error 2 'does not keep' graft record calls --summary --stacks main -- true
expect_error 2 'goes with' graft record counts --summary -- true
