#!/usr/bin/env bash
. "$(dirname "$0")/../lib/attaching.sh"

# Graft's guardian lets go for it.
start_workers
attaching_graft=("$build/graft")
for kind in calls counts; do
    attach "$kind" --min-instructions 0
    tell work
    kill -KILL "$recorder"
    wait_for has_no_implant "$subject"
    tell work
    expect_restored "$subject"
    expect_equal "$(figure graft.data work_step calls)" 5000
done

tell commotion
RANDOM=${GRAFT_SEED:-1}
kinds=(calls counts)
for round in {1..24}; do
    "$build/graft" record "${kinds[round % 2]}" -o "$round.data" --pid "$subject" --duration 0.01 2>graft.err &
    sleep "$(printf '0.%03d' $((RANDOM % 50)))"
    kill -KILL $! 2>/dev/null || true
    wait $! 2>/dev/null || expect_equal "$? $(cat graft.err)" "137 "
    tell progress
done
visit counts -o last.data
code_is_the_files "$subject"
tell work
end_subject
