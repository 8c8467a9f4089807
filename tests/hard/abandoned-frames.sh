#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case.sh"

check_input() {
    nm "$named_build" | has longjmp
    nm "$named_build" | has swapcontext
}

check_rewritten() {
    expect_moved "$1" descend leave_handler produce yield
    expect_calls "$2" descend=50 landed=5 leave_handler=1 produce=1 yield=5
}

lean_hard_case "$here/abandoned_frames.c"
