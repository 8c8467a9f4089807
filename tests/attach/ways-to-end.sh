#!/usr/bin/env bash
. "$(dirname "$0")/../lib/attaching.sh"

start_workers
for signal in INT TERM HUP; do
    attaching_graft=(env --default-signal "$build/graft-sanitized")
    attach calls --min-instructions 0
    tell work
    kill "-$signal" "$recorder"
    expect_status "$([[ $signal == INT ]] && echo 0 || echo $((128 + $(kill -l "$signal"))))" wait "$recorder"
    expect_restored "$subject"
    expect_equal "$(figure graft.data work_step calls)" 5000
done

# Under nohup, a hang-up ends nothing.
attaching_graft=(env --ignore-signal=HUP "$build/graft-sanitized")
attach calls --min-instructions 0
kill -HUP "$recorder"
for _ in {1..20}; do tell work; done
detach
expect_equal "$(figure graft.data work_step calls)" 100000

graft record counts --pid "$subject" --duration 0.05 2>graft.err
has 'nothing was recorded' graft.err
expect_restored "$subject"

for kind in calls counts; do
    attach "$kind" --min-instructions 0
    tell work
    end_subject
    wait "$recorder"
    expect_equal "$(figure graft.data work_step calls)" 5000
    start_workers
done
end_subject
