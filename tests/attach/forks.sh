#!/usr/bin/env bash
. "$(dirname "$0")/../lib/attaching.sh"

start_changing_subject
for kind in calls counts; do
    attach "$kind" --min-instructions 0
    orphan=$(ask orphan)
    has_implant "$orphan"
    tell work
    detach
    expect_restored "$subject"
    expect_restored "$orphan"
    kill -USR1 "$orphan"
    expect_equal "$(answer)" ok
    expect_equal "$(figure graft.data own_step calls) $(figure graft.data library_step calls)" "200 200"
done
end_subject
