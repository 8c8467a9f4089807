#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case.sh"

check_input() {
    expect_equal "$(run_subject . run | grep -c ': status 0')" 5
}

# Five children, five times the parent, and once more after its exec. A function that forks is called once, though it
# returns twice.
check_rewritten() {
    expect_calls "$2" work=1100000 by_fork=1 by_raw_clone=1 join=7 main=4
    [[ $mode == static* ]] || expect_calls "$2" by_vfork=1 # a linked-in vfork pops its return address, so callers stay
}

lean_hard_case "$programs/new_processes.c" -D_GNU_SOURCE
