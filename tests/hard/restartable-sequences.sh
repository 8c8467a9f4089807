#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case.sh"

link_modes=(pie fixed shared) # a linked-in C library would add only time

gcc "$programs/restartable.c" -o probe
./probe is-supported || skip "the kernel has no restartable sequences"

check_input() {
    readelf -SW "$1" | has __rseq_cs
    expect_equal "$(run_subject . run | grep -c aborted)" 3
    fast_graft inspect "$1" | has "$(address_of is_aborted) .* no .*restartable sequence"
}

check_rewritten() {
    local start size
    read -r start size < <(nm -S "$named_build" | awk '$4 == "is_aborted" { print $1, $2 }')
    expect_unpatched subject "$1" $((16#$start)) $((16#$start + 16#$size))
    expect_moved "$1" attempt
    expect_calls "$2" attempt=3
}

lean_hard_case "$programs/restartable.c"
