#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case_checks.sh"

check_input() {
    code_of unchecked | has 'jmp +\*%rax'
    code_of unchecked | not grep -E '\s(cmp|and) '
    expect_inspected 'guarded && entries == 8' unchecked other_compared \
        changed_after_check check_bypassed
    expect_inspected guarded leaves followed_dispatch negative_index
    expect_inspected 'entries > 256' byte_compared
}

check_rewritten() {
    expect_untouched "$1" tables tables_end
    expect_untouched "$1" followed_table followed_table_end
    expect_counted "$2" 'calls == 8 && instructions == 8 * 6' unchecked
}

hard_assembly_case "$here/unbounded_tables.S"
