#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case_checks.sh"

check_input() {
    code_of has_unknown | has '\(bad\)'
    expect_stays 'decoder does not know' has_unknown emulated
}

check_rewritten() {
    expect_untouched "$1" has_unknown known
    expect_counted "$2" 'calls == 8' known landed_in
}

hard_assembly_case "$here/unknown_instruction.S"
