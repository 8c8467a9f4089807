#!/usr/bin/env bash
# labels: slow long
. "$(dirname "$0")/../lib/hard_case_checks.sh"

endbr64=f30f1efa

check_input() {
    expect_bytes "$1" switches "$endbr64"
    code_of switches | has 'notrack jmp'
    [[ $mode == static* ]] || readelf -SW "$1" | has '\.plt\.sec'
}

# No processor here need enforce tracking, so the code is read: labels keep their endbr64, and the switch its notrack.
check_rewritten() {
    expect_bytes "$1" switches "${endbr64}e9"
    expect_equal "$(count_endbranches "$1")" "$(count_endbranches subject)"
    [[ $mode == static* ]] || objdump -dj .graft.text "$1" | has 'notrack jmp'
    expect_counted "$2" 'calls == 8' switches jumps_to_label follows_call
}

count_endbranches() {
    local address
    find_address jumps_to_label
    bytes_at "$1" "$address" 64 | grep -o "$endbr64" | wc -l
}

hard_case "$here/branch_tracking.c" -fcf-protection=full -Wl,-z,ibtplt
