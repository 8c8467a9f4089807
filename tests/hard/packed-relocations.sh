#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case_checks.sh"

# Only position-independent files have relative relocations.
link_modes=(pie static-pie shared)

# Both the table of labels and its targets are known from the relocations alone.
check_input() {
    readelf -d "$1" | has '\(RELR\)'
    readelf -rW "$1" | not grep R_X86_64_RELATIVE
    expect_inspected 'table_count && entries == 6' by_table
}

check_rewritten() {
    expect_counted "$2" 'calls == 1 && instructions > 28000' by_table by_heap
}

hard_case "$here/computed_goto.c" -Wl,-z,pack-relative-relocs
