#!/usr/bin/env bash
. "$(dirname "$0")/../lib/attaching.sh"

start_changing_subject
attach calls --min-instructions 0
expect_equal "$(ask end-first-thread)" "$subject"
wait_for grep -q zombie "/proc/$subject/status"
detach
has_no_implant "$subject"
for kind in calls counts; do
    attach "$kind" --min-instructions 0
    tell work
    detach
    has_no_implant "$subject"
    expect_equal "$(figure graft.data own_step calls)" 100
done
end_subject
