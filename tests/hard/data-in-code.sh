#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case_checks.sh"

check_input() {
    named symbols nm -p | has ' t first_table$'
    [[ $mode == static* ]] || named exports nm -D | has ' T exported_table$'
    expect_inspected movable jumps_over_data ends_with_string ends_with_branches holds_jump_table
    expect_stays 'below zero' ends_with_wild_call ends_with_wild_load
}

check_rewritten() {
    expect_untouched "$1" first_table first_table_end
    expect_untouched "$1" second_table second_table_end
    expect_counted "$2" 'calls == 8' jumps_over_data ends_with_string ends_with_branches holds_jump_table
}

hard_assembly_case "$here/data_in_code.S" -Wl,--export-dynamic-symbol=exported_table
