#!/usr/bin/env bash
# labels: slow long
. "$(dirname "$0")/../lib/attaching.sh"

start_workers

# The runtime for calls notices by itself.
attach calls --min-instructions 0
tell work
guardian=$(pgrep -P "$recorder")
kill -KILL "$guardian" "$recorder"
has_stopped_recording() {
    local before
    before=$(figure graft.data work_step calls)
    tell work
    [[ $(figure graft.data work_step calls) == "$before" ]]
}
wait_for has_stopped_recording
not code_is_the_files "$subject"
visit counts
expect_restored "$subject"

# At every second step, each time in a process that the next Graft has cleaned up. GRAFT_SEED=2 takes the others.
for ((step = ${GRAFT_SEED:-1}; ; step += 2)); do
    kill_at_step "$step" calls --min-instructions 0 || break
    tell work
    visit counts
    has_no_implant "$subject" || fail "an implant stays after step $step"
done
expect_true "$step > 100"
code_is_the_files "$subject"
expect_equal "$(vdso_of "$subject")" "$(vdso_of $$)"
end_subject
