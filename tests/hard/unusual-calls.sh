#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case_checks.sh"

check_input() {
    code_of tail_calls_if_odd | has 'jne .*<triple>'
    code_of calls_through_stack | has 'call +\*0x8\(%rsp\)'
    code_of ends_with_call | grep -E '^ +[0-9a-f]+:' | tail -n 1 | has 'call .*<escapes>'
    expect_inspected movable tail_calls_if_odd tail_calls_import calls_through_stack calls_thunk ends_with_call
    expect_stays 'own body' inline_retpoline thunk finds_itself
    expect_stays 'return address' passes_inline
}

check_rewritten() {
    expect_counted "$2" 'calls == 4 + 3 * 8 + 8 + 8' triple
    expect_counted "$2" 'calls == 8' calls_through_stack ends_with_call behind_call
}

hard_assembly_case "$here/unusual_calls.S"
