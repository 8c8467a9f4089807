#!/usr/bin/env bash
. "$(dirname "$0")/../lib/servers.sh"

# Graft waits for a daemon that runs a counted file, and counts what it does later.
./graft optimize server -o fast --json -- ./server daemon >summary 2>messages &
wait_for grep -q 'server (process [0-9]*) still runs, so Graft waits' messages
wait_for is_ready
./server ask 10
./server say q
wait $!
expect_true "$(jq .instructions summary) > 1000000"
expect_all_ended

# It leaves a helper alone that runs no such file.
graft optimize server -o fast -- sh -c "sh -c '$sleeper' & ./server ask 0; true" 2>messages
has 'sleep \(process [0-9]+\) still runs, but none of the counted files' messages
kill "$(cat pids)"
: >pids

# The run that finds a bundle's files waits for the command's own daemon too, and leaves no other for the next run.
./graft optimize -o bundle -- ./server daemon 2>messages &
wait_for grep -q 'still runs, so Graft waits' messages
kill -TERM $!
wait $! || has 'no file is worth optimizing' messages
expect_all_ended
graft optimize -o bundle -- sh -c "mkdir first || exit 0; sh -c '$sleeper' &" 2>messages || true
has 'still runs, but is idle, so Graft ends it' messages
expect_all_ended

# `record` returns when the command does.
graft record counts -- ./server daemon
wait_for is_ready
./server say q
