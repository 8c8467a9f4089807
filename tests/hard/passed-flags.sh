#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case_checks.sh"

link_modes=(pie fixed) # only the form of an address matters

check_input() {
    expect_inspected 'table_count == 1 && guarded' across_dispatch
    expect_inspected movable through_direct_call through_pointer through_tail_call into_callee reads_late
}

check_rewritten() {
    expect_counted "$2" 'calls == 8' through_pointer into_callee reads_late across_dispatch
}

hard_assembly_case "$here/passed_flags.S"
