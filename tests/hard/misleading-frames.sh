#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case_checks.sh"

has_frame_at() {
    local address
    find_address "$1"
    named frames readelf -wf | grep -c "pc=0*${address#0x}\.\." >/dev/null
}

check_input() {
    has_frame_at early_frame
    not has_frame_at starts_late
    not has_frame_at frameless
    expect_stays 'signal frame' signal_frame
    expect_inspected 'movable && size == 6' stops_short
    expect_inspected movable frameless frameless_leaf
}

check_rewritten() {
    expect_untouched "$1" signal_frame signal_frame_end
    expect_counted "$2" 'calls == 8' handles_signal stops_short frameless
    expect_counted "$2" 'calls == 4' frameless_leaf
}

hard_assembly_case "$here/misleading_frames.S"
