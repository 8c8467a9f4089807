#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case_checks.sh"

check_input() {
    code_of fills_red_zone | has 'mov +%rcx,-0x80\(%rsp\)'
    expect_inspected 'table_count == 2 && guarded' fills_red_zone
    expect_inspected movable runs_round passes_on reads_red_zone leaf calls_kernel adds_long_numbers
}

check_rewritten() {
    expect_counted "$2" 'calls == 2048' runs_round fills_red_zone reads_red_zone
    expect_counted "$2" 'calls == 4096' leaf
}

hard_assembly_case "$here/machine_state.S"
