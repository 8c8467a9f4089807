#!/usr/bin/env bash
. "$(dirname "$0")/../lib/attaching.sh"
. "$tests/lib/users.sh"

is_root || skip "needs root, to be two users"
start_workers as_user
umask 077
for kind in calls counts; do
    attach "$kind" --min-instructions 0
    tell work
    detach
    expect_restored "$subject"
    expect_equal "$(figure graft.data work_step calls)" 5000
done
end_subject

start_workers
expect_error 125 "another user's; run Graft as that user or as root" \
    as_user ./graft record calls -o user.data --pid "$subject"
[[ ! -e user.data ]]
end_subject
