#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case_checks.sh"

# Where `strip` has taken the symbols, the section headers go too.
remove_section_headers() {
    head -c 8 /dev/zero | dd of="$1" bs=1 seek=40 conv=notrunc status=none
    head -c 4 /dev/zero | dd of="$1" bs=1 seek=60 conv=notrunc status=none
    readelf -S "$1" | has 'no sections'
}

check_input() {
    readelf -SW "$1" | grep -A1 ' \.early .* AX ' | has ' \.text '
    [[ $symbols == named ]] || remove_section_headers "$1"
    expect_inspected movable early early_leaf late main
}

check_rewritten() {
    expect_bytes "$1" early e9
    expect_counted "$2" 'calls == 16' early_leaf
}

hard_assembly_case "$here/early_section.S" -Wl,-T,"$here/early_section.ld"
