#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case.sh"

compilers=(musl-gcc) link_modes=(pie fixed static) # its wrapper makes no static PIE, and the launcher is glibc's

check_input() {
    if [[ $mode == static ]]; then nm "$named_build" | has __init_tp; else readelf -lW "$1" | has ld-musl; fi
}

check_rewritten() {
    expect_calls "$2" "$calls"
}

calls=work=1100000
hard_case "$programs/new_processes.c" -D_GNU_SOURCE
calls=look=4
hard_case "$here/aligned_tls.c"
