#!/usr/bin/env bash
# --wall cuts no wait short, and finds whole stacks of waits: through frame pointers, alloca, and in many idle threads.
. "$(dirname "$0")/../lib/sampling.sh"

recorder_build=graft
gcc -O0 -pthread "$programs/waiter.c" -o waiter
for launcher in "${launchers[@]}"; do
    record "$launcher" --wall -- ./waiter calls
    for function in in_epoll in_sigtimedwait below_alloca; do
        expect_true "$(samples "^_start;.*;main;$function;.*\[waiting\] ") > 0"
    done
    expect_true "$(samples ';above_leftovers;.*\[waiting\] ') > 0"
    expect_equal "$(samples ';leave_leftovers;above_leftovers;.*\[waiting\] ')" 0

    # A thread that runs exec lives on under another ID, and no longer under its own.
    record "$launcher" --wall -- ./waiter exec
    expect_true "$(samples '^\[cut stack\];\[waiting\] ') < $(samples 'nanosleep;\[waiting\] ')/2"

    rm -f started stop
    ./waiter idle &
    subject=$!
    wait_for test -e started
    record "$launcher" --wall --pid $subject --duration 0.6
    touch stop
    wait $subject
    expect_share '^[^[]*;idle;[^;]*epoll_wait;\[waiting\] ' 0.5
    expect_equal "$(fast_graft report rec --json | jq .threads)" 201

    # Any stop would start this call's timeout afresh. The thread is not even woken.
    ./waiter timeout &
    subject=$!
    wait_for grep -q '^232 ' /proc/$subject/syscall
    before=$(grep ctxt_switches /proc/$subject/status)
    record "$launcher" --wall --pid $subject --duration 0.1
    expect_share '^_start;.*;main;epoll_wait;\[waiting\] ' 0.5
    expect_equal "$(grep ctxt_switches /proc/$subject/status)" "$before"
    kill $subject
done

# Under perf events no thread is ever stopped, which would show as a further wait.
if perf stat -e cpu-clock:u true 2>/dev/null; then record env --wall -- ./waiter unwoken; fi
