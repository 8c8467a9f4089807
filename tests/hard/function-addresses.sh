#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case_checks.sh"

gcc -shared -fPIC -x c -o other.so - <<<'int exported(); int is_exported(int (*other)()) { return other == exported; }'

# Outside a PIE, the program's integer 0x800000 is also the address of `exported`.
check_input() {
    local address
    find_address exported
    expect_equal "$address" 0x800000
    code_of use_integers | has 0x800000
    expect_inspected movable exported local twin compare_pointers use_integers
}

check_rewritten() {
    has '^1 1 0 0 at' expected
    [[ $mode == static* ]] || { has '^dlsym 1 1 exported' expected && has '^other module 1 0' expected; }
    expect_counted "$2" 'calls >= 2' exported local twin
}

hard_case "$here/function_addresses.c" -D_GNU_SOURCE \
    -Wl,--export-dynamic-symbol=exported,--section-start=.placed=0x800000
