#!/usr/bin/env bash
. "$(dirname "$0")/../lib/attaching.sh"

start_workers
attaching_graft=("$build/graft")
selection=(--in workers --in libc.so.6 --min-instructions 0)

attach calls "${selection[@]}"
tell work
detach
expect_restored "$subject"
expect_equal "$(figure graft.data work_step calls)" 5000
creations=$(fast_graft report --json | jq '[.functions[] | select(.name | test("^pthread_create")).calls] | add')
expect_equal "$creations" 2

tell commotion
attach counts "${selection[@]}"
tell progress
tell work
detach_with_warnings
code_is_the_files "$subject"
expect_equal "$(figure graft.data work_step calls)" 5000
tell progress
end_subject
