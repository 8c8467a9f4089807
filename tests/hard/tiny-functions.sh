#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case_checks.sh"

check_input() {
    expect_bytes subject one_byte c398c389f8c38d4704c3c389f8c3
    expect_inspected 'movable && size < 5' one_byte two_bytes three_bytes four_bytes last_byte with_padding
}

# A single byte has room for no jump, so calls through a pointer go uncounted, and the report says so.
check_rewritten() {
    expect_bytes "$1" one_byte 'c3eb..eb..c3eb..04c3c3e9'
    expect_counted "$2" 'calls == 16 && !partial' two_bytes three_bytes four_bytes
    expect_counted "$2" 'calls == 8 && partial' one_byte last_byte
}

hard_assembly_case "$here/tiny_functions.S"
