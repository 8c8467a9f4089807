#!/usr/bin/env bash
. "$(dirname "$0")/../lib/servers.sh"

GRAFT_GRACE_SECONDS=0.3 expect_error 0 'warning: .*killed with SIGKILL' \
    graft record counts "${ready[@]}" --load true -- ./server stubborn daemon
expect_all_ended

# This shell puts off its trap until the server has ended, so the server needs a SIGTERM of its own.
GRAFT_GRACE_SECONDS=3 graft record counts --in server "${ready[@]}" --load true -- \
    sh -c 'trap exit TERM; ./server; true' 2>messages
not grep SIGKILL messages
expect_all_ended

# A load may stop the server itself, and go on.
graft record counts "${ready[@]}" --load './server say q; sleep 0.2; echo finished' -- ./server | has finished
expect_all_ended

for signal in TERM HUP KILL; do
    ./graft record counts "${ready[@]}" --load "touch loaded; $sleeper" -- ./server daemon &
    wait_for test -e loaded
    kill -$signal $!
    expect_status $((128 + $(kill -l $signal))) wait $!
    wait_for all_have_ended
    rm loaded
done
