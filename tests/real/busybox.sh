#!/usr/bin/env bash
# labels: real long
. "$(dirname "$0")/../lib/real_suite.sh"

busybox=$(command -v busybox)
readelf -lW "$busybox" | not grep INTERP

# Only links to the subject are on the PATH.
workload() {
    mkdir applets
    "$subjects/busybox" --install -s applets
    PATH=$PWD/applets sh -e "$here/applets.ash"
}

check_results() {
    has "^$(seq 20000 | sha256sum)" "$1"
    has '^got the signal' "$1"
}

real_suite "$busybox"
