#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case.sh"

link_modes=(pie fixed shared) # a linked-in C library would add only time

check_input() {
    has 'traps 3 faults 3' < <(run_subject . run)
}

check_rewritten() {
    expect_moved "$1" on_trap on_fault trap_and_fault
    expect_calls "$2" on_trap=3 on_fault=3 show_signals=3
}

lean_hard_case "$here/own_signals.c"
