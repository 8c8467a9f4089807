#!/usr/bin/env bash
. "$(dirname "$0")/../lib/attaching.sh"

start_workers
attach calls --min-instructions 0
expect_error 125 'another Graft.*let that one finish' graft record counts -o second.data --pid "$subject"
[[ ! -e second.data ]]
tell work
detach
expect_equal "$(figure graft.data work_step calls)" 5000

# Two that start together take turns.
for _ in {1..5}; do
    visit calls -o first.data &
    visit counts -o second.data
    wait $!
    tell work
done
expect_restored "$subject"
end_subject
