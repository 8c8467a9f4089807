#!/usr/bin/env bash
# Rebuilding a program leaves the entries of its libraries valid, although a memory trace numbers code across files.
. "$(dirname "$0")/../lib/cache.sh"

build_counter 7
fast_graft record memory -o first -- ./counter
before=$(count_entries)
expect_true "$before > 1"
build_counter 9 -O0
fast_graft record memory -o second -- ./counter
expect_equal "$(count_entries)" $((before + 1))
expect_equal "$(total second .lost)" 0
expect_near "$(total second .instructions)" "$(total first .instructions)" 5
