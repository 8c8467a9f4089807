#!/usr/bin/env bash
. "$(dirname "$0")/../hard_case.sh"
. "$tests/recorded.sh"

compilers=(gcc) rewrites=(counts optimize calls) # only the segments matter

check_input() {
    readelf -lW "$1" | has 'TLS .* 0x11[0-9a-f]{4} R +0x1000'
}

check_rewritten() {
    expect_calls "$2" look=4
}

hard_case "$programs/aligned_tls.c" -pthread
