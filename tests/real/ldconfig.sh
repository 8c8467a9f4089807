#!/usr/bin/env bash
# labels: real
. "$(dirname "$0")/../lib/real_suite.sh"

readelf -lW /sbin/ldconfig | not grep INTERP

# With -n, it makes the links in one folder and leaves the system's cache alone.
workload() {
    "$subjects/ldconfig" -p
    cp "$(library libm.so.6)" libm-copy.so
    "$subjects/ldconfig" -n -v .
    readlink libm.so.6
}

check_results() {
    has 'libc\.so\.6 .*=> /' "$1"
    has '^libm-copy.so$' "$1"
}

real_suite /sbin/ldconfig
