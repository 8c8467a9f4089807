#!/usr/bin/env bash
# Before Graft sees a file, patchelf may have moved its tables behind .bss, or its section headers may be gone.
. "$(dirname "$0")/../lib/layout.sh"

for mode in pie fixed shared; do
    link_subject $mode "$programs/own_headers.c"
    before=$(loads original/subject | wc -l)
    patchelf --set-rpath "/$(printf 'far%.0s' {1..200})" original/subject
    expect_true "$(loads original/subject | wc -l) > $before"
    check_layout
done

later_tools=() # they all need sections
for mode in pie shared fixed static-pie; do
    for link in "link_subject $mode $programs/own_headers.c" "link_code_first $mode"; do
        $link
        llvm-objcopy --strip-sections original/subject
        readelf -S original/subject | has 'no sections'
        check_layout
    done
done
