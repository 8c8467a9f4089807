#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case.sh"

# The relocations of --emit-relocs describe the old code, so a tool that trusted them would break the output.
compilers=(gcc) link_modes=(pie static shared) rewrites=(counts optimize) # only the section table matters

unloaded_relocations() { readelf -SW "$1" | grep -E ' RELA +0{16} '; }
line_of_middle() { addr2line -e "$1" "$(address_of middle)"; }

check_input() {
    [[ $symbols == named ]] || return 0
    unloaded_relocations "$1" | has '\.rela\.text'
    line_of_middle "$1" | has 'call_chain\.c:[1-9]'
}

check_rewritten() {
    expect_moved "$1" middle
    not unloaded_relocations "$1"
    expect_equal "$(line_of_middle "$1")" "$(line_of_middle subject)"
}

hard_case "$programs/call_chain.c" -gdwarf-4 -Wl,--emit-relocs
