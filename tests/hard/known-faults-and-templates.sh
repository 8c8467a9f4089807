#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case_checks.sh"

link_modes=(pie fixed) # only the form of an address matters
rewrites=(shuffle counts optimize calls)

check_input() {
    expect_inspected '!movable' load_first load_announced triple negate
    expect_inspected movable main on_fault run_copy
}

hard_case "$here/known_faults.c" -D_GNU_SOURCE
