#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case_checks.sh"

check_input() {
    code_of by_heap | has 'jmp +\*'
    expect_inspected 'table_count && entries >= 6' by_table by_differences
    # Other builds store the address as a constant, or index the table apart from the jump.
    [[ $mode == @(fixed|static) || $compiler != gcc ]] || expect_inspected 'table_count && guarded' by_stack
}

# In training by_stack keeps to its first table. Only a jump for which Graft guessed the second may fall back.
expect_check_passes() {
    local address fallbacks
    find_address by_stack
    cp -r "$1" checked
    run_subject checked train | has 'status 0'
    fallbacks=$(fast_graft report checked.data --json --blocks | jq --arg address "$address" \
        '.functions[] | select(.address == $address) | [.indirect_targets[].count] | add // 0')
    expect_true "$fallbacks <= 2000"
    rm -r checked checked.data
}

# Each of 2000 rounds runs seven operations, of two instructions at the least.
check_rewritten() {
    expect_counted "$2" 'calls == 1 && instructions > 28000' by_table by_stack by_differences by_heap
    [[ $2 != @(counts|exact) || $mode == @(fixed|static) || $compiler != gcc ]] || expect_check_passes "$2"
    [[ $2 == optimize && $symbols == stripped ]] || return 0
    expect_hot_share 0.99 by_table
    expect_hot_share 0.99 by_differences
    # Labels on the heap lead to old code, and back at the first instruction with room for a patch.
    expect_hot_share 0.5 by_heap
}

hard_case "$here/computed_goto.c"
