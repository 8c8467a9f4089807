#!/usr/bin/env bash
# The threads of a pool are compared with one another, and those that only wait keep their figures but do not lead.
. "$(dirname "$0")/../lib/tracing.sh"

expect_idle_threads_last() {
    report_holds '.idle_threads >= 2 and .functions[0].name == "task" and .tree[0].name == "worker" and
        (.functions[] | select(.name == "listener") | .self_ns > 1e7 and .idle_self_ns == .self_ns)' --tree
    graft report >table
    has '^ +0\.00% .* listener \(idle\)$' table
    has '^[0-9] idle threads only waited' table
}

build_traced gcc "$here/pool.c"
slowest=$(trace)
expect_idle_threads_last
report_holds '.groups[] | select(.functions[0].name == "listener").idle' --by thread
listener=$(jq '.groups[] | select(.functions[0].name == "listener").thread' report.json)
graft report --thread "$listener" | has '^100\.00% .* listener$'

# The worker that got no task counts, and the other threads do not.
times=$(jq -c '[.groups[].functions[] | select(.name == "task").self_ns]' report.json)
spread="select(.name == \"task\") | .threads == 4 and .lowest_ns == 0 and .highest_ns == ($times | max) and
    .mean_ns == ($times | add / 4 | floor)"
report_holds ".imbalance[] | $spread" --by thread
report_holds ".imbalance == [] and (.thread_imbalance[] | $spread and .slowest_thread == $slowest)"
grep -A 3 '^Imbalance of self time over the threads' table | has "% +4 +$slowest  task$"

# A longer wait is not the largest change.
mv graft.data before
trace linger
graft diff before graft.data --json | jq -e '.functions[0].name | IN("main", "listener") | not'
graft diff before graft.data | has ' listener \(idle\)$'

# Where all threads wait, none is idle.
trace nap
report_holds '.idle_threads == 0 and any(.thread_imbalance[]; .name == "task" and .highest_ns >= 1e8)'

graft instrument calls subject -o traced --min-instructions 0 --summary >/dev/null
slowest=$(trace)
expect_idle_threads_last
report_holds ".thread_imbalance[0] | .name == \"task\" and .slowest_thread == $slowest"
report_holds '.callers | map(.name) == ["task", "worker"]' --callers '^task$'
report_holds '.modules[0].calls == .calls' --by module
graft diff before graft.data --function '^task$' --json | jq -e '.functions[0] | .old.calls == 3 and .new.calls == 3'
expect_error 1 'recorded with --summary' graft view --slowest 1
expect_error 2 'need a timeline' graft diff before graft.data --min-time 1ms
