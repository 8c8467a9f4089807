#!/usr/bin/env bash
# labels: real
. "$(dirname "$0")/../lib/real_suite.sh"

workload() {
    "$subjects/lua5.4" "$here/tour.lua"
}

check_results() {
    has '^caught\s+3000$' "$1"
    has 'stack overflow' "$1"
}

real_suite "$(command -v lua5.4)"
