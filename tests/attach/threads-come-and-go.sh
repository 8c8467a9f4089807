#!/usr/bin/env bash
. "$(dirname "$0")/../lib/attaching.sh"

# Meanwhile threads start and end, take timer signals, and longjmp.
start_workers
tell commotion
for _ in {1..2}; do
    for kind in calls counts; do
        attach "$kind" --min-instructions 0
        tell work
        tell progress
        detach_with_warnings
        code_is_the_files "$subject"
        expect_equal "$(figure graft.data work_step calls)" 5000
        expect_true "$(figure graft.data jump_from calls) > 0"
        tell progress
    done
done
end_subject
