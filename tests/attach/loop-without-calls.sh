#!/usr/bin/env bash
. "$(dirname "$0")/../lib/attaching.sh"

# The thread must be drawn into the copy, and moved out of it again.
start_workers
tell spin
for kind in counts calls counts; do
    attach "$kind" --min-instructions 0
    tell spin
    tell work
    detach
    expect_restored "$subject"
    [[ $kind == calls ]] || expect_true "$(figure graft.data spin instructions) > 0"
done
tell spin
end_subject
