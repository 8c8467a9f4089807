#!/usr/bin/env bash
# labels: real
. "$(dirname "$0")/../lib/real_suite.sh"

g++ -O0 -std=c++17 -pthread "$here/library_tour.cc" -o tour

workload() {
    LD_LIBRARY_PATH=$subjects bash -euo pipefail "$here/session.bash" "$scratch/tour"
}

check_results() {
    expect_equal "$(grep -c '^caught' "$1")" 5
    has '^session ends' "$1"
}

real_suite "$(library libc.so.6)" "$(library libstdc++.so.6)"
