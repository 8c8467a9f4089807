#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case.sh"

check_input() {
    [[ $symbols == named ]] || return 0
    objdump --disassemble=add_rounds "$1" | has jrcxz
    fast_graft inspect "$1" | has 'yes +add_rounds'
}

hard_case "$here/counting_loops.c"
