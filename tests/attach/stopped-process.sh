#!/usr/bin/env bash
. "$(dirname "$0")/../lib/attaching.sh"

start_workers
kill -STOP "$subject"
wait_for is_stopped "$subject"
attach calls --min-instructions 0
wait_for is_stopped "$subject"
kill -CONT "$subject"
tell work
kill -STOP "$subject"
wait_for is_stopped "$subject"
detach_with_warnings
wait_for is_stopped "$subject"
code_is_the_files "$subject"
expect_equal "$(figure graft.data work_step calls)" 5000

# A stopped thread cannot leave the code that a killed Graft had sent it to.
for ((step = 20; step < 110; step += 3)); do
    kill_at_step "$step" counts -o killed.data || true
done
wait_for is_stopped "$subject"
kill -CONT "$subject"
tell work
visit counts -o last.data
code_is_the_files "$subject"
has_no_implant "$subject"
end_subject
