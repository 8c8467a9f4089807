#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case_checks.sh"

link_modes=(pie fixed) # only the form of an address matters

check_input() {
    expect_stays 'address inside it as a value' checks_return
    expect_stays 'as a value|range' has_window
    expect_stays 'listed in data' listed_by_pointer listed_beside_switch listed_in_section listed_in_data listed_from_table
    expect_stays 'listed in data' listed_beside_tail_call listed_by_immediate listed_unaligned
    [[ $mode != pie ]] || expect_stays 'listed in data' listed_from_got
    expect_stays 'works with the return address' is_resumed_late has_data_behind_call is_resumed_by_register \
        is_checked_by_callee
    expect_stays 'as data' template handed_template
    expect_stays range taken_range_middle listed_range_middle
    expect_stays patched has_patch_site
    expect_inspected movable tell_caller tests_window reads_template opens_with_data keeps_label has_own_base
}

check_rewritten() {
    expect_counted "$2" 'calls == 8 && !partial' opens_with_data keeps_label has_own_base
}

hard_assembly_case "$here/own_addresses.S"
