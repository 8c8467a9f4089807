#!/usr/bin/env bash
# labels: slow long
. "$(dirname "$0")/../lib/hard_case.sh"

check_input() {
    nm "$named_build" | has "$cleans_up_by"
    expect_equal "$(run_subject . run | grep -c cancelled)" 5
}

check_rewritten() {
    expect_moved "$1" thread_main exit_deep
    expect_calls "$2" thread_main=6 clean_up=7 spin=4
}

cleans_up_by=__gcc_personality_v0
lean_hard_case "$here/thread_exits.c" -pthread -fexceptions

# Without -fexceptions, glibc unwinds to a jump buffer. Neither compiler nor linker has a part in that.
compilers=(gcc) link_modes=(pie)
cleans_up_by=__pthread_register_cancel
hard_case "$here/thread_exits.c" -pthread
