#!/usr/bin/env bash
. "$(dirname "$0")/../lib/attaching.sh"

compile blocked "$here/attach_blocked.c"

all_are_blocked() {
    ! grep -h ^State: "/proc/$subject/task"/*/status | grep -v sleeping >/dev/null
}

for call in read nanosleep futex epoll_wait ppoll sigtimedwait recv; do
    start_subject ./blocked "$call"
    wait_for all_are_blocked
    visit calls
    visit counts
    # With libc, the instructions around the calls are patched too.
    [[ $call != epoll_wait ]] || visit calls --in libc.so.6
    wait_for all_are_blocked
    end_subject
done
