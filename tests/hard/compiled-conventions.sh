#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case_checks.sh"

check_input() {
    code_of sums_varargs | has 'test +%al,%al'
    code_of uses_red_zone | has '-0x[0-9a-f]+\(%rsp'
    code_of uses_red_zone | has 'jmp .*<small_leaf>'
    code_of passes_chain | has ',%r10'
    code_of reads_overflow | has '\sjn?o '
    # Only gcc has -fipa-ra: it saves no register, though five values outlive the first call.
    [[ $compiler == clang ]] || code_of keeps_scratch | not grep push
}

check_rewritten() {
    expect_counted "$2" 'calls == 20000' keeps_scratch sums_varargs passes_chain uses_red_zone reads_overflow
}

hard_case "$here/compiled_conventions.c"
