#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case.sh"

link_modes=(pie fixed static static-pie) # a library has no entry point

check_input() {
    not grep -qE '\((INIT|FINI)' < <(readelf -d "$1")
    not grep -q TLS < <(readelf -lW "$1")
}

check_rewritten() {
    expect_moved "$1" run put_line
    expect_calls "$2" run=1 put_line=3
}

lean_hard_case "$here/no_start_files.c" -nostartfiles -nostdlib -fno-stack-protector

# With the C library loaded, but never started by the program.
compilers=(gcc) link_modes=(pie)
hard_case "$here/no_start_files.c" -nostartfiles -Wl,--no-as-needed -lc
