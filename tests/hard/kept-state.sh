#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case_checks.sh"

rewrites=(counts optimize)

check_input() {
    expect_inspected movable calls_keeper jumps_to_keeper calls_taker calls_export calls_reader reads_flags_late
}

# Where no callee reads the flags, guards and internal entries must still be there.
check_rewritten() {
    [[ $2 == optimize && $distance == 0 ]] || return 0
    objdump -d -j .graft.text "$1" | has 'cmp .*,%r11'
    [[ $mode != shared ]] || nm "$1" | has 'keeps_r11\.import'
}

# The lazy binder would change r11 itself. The last distance is beyond the budget of the search for reads.
for distance in 0 200 70000; do
    link_modes=(pie)
    ((distance)) || link_modes+=(shared)
    rm -f "$scratch"/gcc-* "$scratch"/clang-*
    addresses_read_for=
    hard_assembly_case "$here/kept_state.S" -DFLAGS_DISTANCE=$distance -Wl,-z,now
done
