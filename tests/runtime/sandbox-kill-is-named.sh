#!/usr/bin/env bash
# The runtime has not seen these filters come, so they kill the process for its next system call.
. "$(dirname "$0")/../lib/sandboxes.sh"

expect_equal "$(./subject fork unseen kill work)" $'done\nsignal 0'
for kind in calls memory; do
    expect_status 159 record $kind unseen kill work
    has 'called rt_sigprocmask, most likely killed by seccomp; turn the program.s sandbox off' err

    # The parent hides its child's end from Graft.
    expect_equal "$(record $kind fork unseen trap-writes work)" "signal 31"
    has '1 process died while Graft.s probes called openat.*seccomp' err
    graft report 2>&1 | has 'killed by seccomp'
done

# Strict mode kills by SIGKILL, or by SIGSEGV for reading the clock. Under a container's filter, it cannot be had.
if grep -q '^Seccomp:.0' /proc/self/status; then
    for kind in calls memory; do
        not record $kind unseen strict work
        has 'killed (by|under) seccomp' err
    done
    expect_equal "$(record memory fork unseen strict work)" "signal 9"
    has 'killed by seccomp' err
fi

expect_equal "$(record counts unseen trap-writes fork work)" "signal 31"
has 'killed by seccomp' err

# A kill by other means is not laid at seccomp's door.
gcc -O2 "$programs/endings.c" -o subject
expect_status 137 graft record calls --min-instructions 0 -- ./subject kill 100000 2>err
not grep seccomp err
