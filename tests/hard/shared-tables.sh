#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case_checks.sh"

check_input() {
    code_of reads_biased | has '<table\+0x10>'
    code_of fixed_entry | has 'jmp +\*.*<fixed_table\+0x10>'
    expect_inspected '!guarded && entries == 8' switches
    expect_inspected 'table_count == 1' cut_short fixed_entry reuses_offsets reuses_pointers flags_in_first \
        flags_in_second base_is_global
    expect_inspected 'movable && !table_count' rewrites_table
}

check_rewritten() {
    expect_untouched "$1" table tables_end
    expect_counted "$2" 'calls == 8 && instructions == 4 * 6 + 4 * 7' cut_short
}

hard_assembly_case "$here/shared_tables.S"
