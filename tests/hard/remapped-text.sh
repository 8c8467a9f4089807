#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case.sh"

compilers=(gcc) link_modes=(pie fixed shared) # only the segments matter

check_input() {
    has '^remapped all: 1' < <(run_subject . run)
}

check_rewritten() {
    expect_moved "$1" work remap
    expect_calls "$2" work=3 remap=3 # the old segment twice, and the new one
}

hard_case "$here/remapped_text.c" -D_GNU_SOURCE
