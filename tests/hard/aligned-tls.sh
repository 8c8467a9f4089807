#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case.sh"

compilers=(gcc) rewrites=(counts optimize calls) # only the segments matter

check_input() {
    readelf -lW "$1" | has 'TLS .* 0x11[0-9a-f]{4} R +0x1000'
}

check_rewritten() {
    expect_calls "$2" look=4
}

hard_case "$here/aligned_tls.c" -pthread
