#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case.sh"

check_input() {
    readelf -rW "$named_build" | has "IRELATIV.* $(address_of resolve_scale | cut -c3-)$"
    has '^before main: 31' < <(run_subject . run)
}

check_rewritten() {
    expect_moved "$1" resolve_scale construct destruct
    expect_calls "$2" resolve_scale=1 construct=1 triple=3 destruct=1
    [[ $mode != static-pie ]] || expect_calls "$2" _dl_relocate_static_pie=1
}

lean_hard_case "$here/before_main.c"
