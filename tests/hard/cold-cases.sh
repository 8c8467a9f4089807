#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case_checks.sh"

# clang 14 splits off no cold parts without a profile; its table with impossible entries is tested here too.
expect_joined() {
    local address function cold
    find_address "$1" && function=$address
    find_address "$1.cold" && cold=$address
    jq -e --arg function "$function" --arg cold "$cold" '
        .functions | all(.address != $cold) and any(.address == $function and any(.tables[].targets[]; . == $cold))
    ' inspected.json >/dev/null || fail "$1 and its cold part are not one function with one table"
}

check_input() {
    expect_inspected 'table_count == 1 && !guarded' with_frame without_frame
    expect_inspected 'table_count == 1 && guarded && entries == 8' without_default
    [[ $compiler == gcc ]] || return 0
    expect_joined with_frame
    expect_joined without_frame
}

check_rewritten() {
    expect_counted "$2" 'calls == 8' with_frame without_frame without_default
    expect_counted "$2" 'calls == 6' complain
}

hard_case "$here/cold_cases.c"
