#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case.sh"

compilers=(clang) link_modes=(pie static) # gcc has no -stdlib; libc++ is either shared or linked in

check_input() {
    if [[ $mode == static* ]]; then has 'libc\+\+abi' < <(strings "$1"); else readelf -d "$1" | has 'libc\+\+\.so'; fi
}

check_rewritten() {
    expect_moved "$1" thrower rethrower catcher
    expect_calls "$2" thrower=5 rethrower=5 catcher=5
}

hard_case "$programs/exceptions.cc" -std=c++14 -stdlib=libc++
