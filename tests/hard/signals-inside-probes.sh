#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case.sh"

link_modes=(pie fixed shared) # a linked-in C library would add only time

check_input() {
    has ', stepped' < <(run_subject . run)
}

# Every indirect call is in the table of targets, none under a torn key.
check_targets() {
    expect_equal "$(fast_graft report "$1" --json --blocks | jq -r --arg address "$(address_of compute)" '
        [.functions[] | select(.address == $address).indirect_targets[]] |
        "\(map(.target) | unique | join(" ")) \(map(.count) | add)"')" "$(address_of leaf) $2"
}

check_rewritten() {
    local steps
    steps=$(<steps)
    expect_calls "$2" on_step="$steps"
    [[ $2 != exact ]] || expect_calls exact compute=$((steps + 2)) leaf=$((3 * (steps + 2)))
    [[ $2 != exact && $2 != counts ]] || check_targets "$2.data" $((3 * (steps + 2)))
}

lean_hard_case "$here/single_step.c" -D_GNU_SOURCE
