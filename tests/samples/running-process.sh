#!/usr/bin/env bash
# A running process is sampled for a duration or until Ctrl-C, even if its first thread has ended, and runs on.
. "$(dirname "$0")/../lib/sampling.sh"

has_worker() { grep -qx worker "/proc/$subject"/task/*/comm; }
for launcher in "${launchers[@]}"; do
    for first_thread in '' ends; do
        rm -rf stop rec
        ./spinner until-stopped $first_thread &
        subject=$!
        wait_for has_worker
        record "$launcher" --pid $subject --duration 0.25
        expect_share '^[^[]*;worker;(descend;){301}heavy;spin' 0.5
        touch stop
        wait $subject
    done

    rm -r stop rec
    ./spinner until-stopped &
    subject=$!
    "$launcher" env --default-signal=INT "$build/graft-sanitized" record samples -o rec --pid $subject &
    recorder=$!
    wait_for test -d rec
    sleep 0.3
    kill -INT $recorder
    wait $recorder
    fold_stacks
    expect_share 'heavy;spin' 0.5
    has '^TracerPid:.0$' "/proc/$subject/status"
    touch stop
    wait $subject
done
expect_error 125 'no such process' graft record samples -o rec --pid "$subject"
