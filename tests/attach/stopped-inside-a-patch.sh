#!/usr/bin/env bash
. "$(dirname "$0")/../lib/attaching.sh"

compile inside "$here/attach_inside.c"
start_subject ./inside
scan=$(ask scan-for-ever)

stops_inside_scan() {
    kill -CONT "$subject"
    tell call
    kill -STOP "$subject"
    wait_for is_stopped "$subject"
    grep -q " $(printf '0x%x' $((scan + 2)))$" "/proc/$subject/task"/*/syscall
}
has_scanned() {
    (($(figure graft.data scan calls) > 1))
}

wait_for stops_inside_scan
attach calls --function-restrict '^scan$' --min-instructions 0
kill -CONT "$subject"
wait_for has_scanned
detach
expect_restored "$subject"
wait_for stops_inside_scan
kill -CONT "$subject"
end_subject
