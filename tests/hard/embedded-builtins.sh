#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case.sh"

link_modes=(pie fixed shared) # a linked-in C library would add only time

check_input() {
    local builtin
    builtin=$(address_of builtin_quadruple)
    readelf -sW "$named_build" | has 'FUNC .* builtin_quadruple'
    not grep -qE "pc=0*${builtin#0x}\." < <(readelf --debug-dump=frames "$1")
}

check_rewritten() {
    expect_unpatched subject "$1" "$(address_of builtins_start)" "$(address_of builtins_end)"
    expect_moved "$1" run_builtins
    expect_calls "$2" run_builtins=2 offset_of_caller=2
}

lean_hard_case "$here/builtins_host.c" "$here/builtins.S"
