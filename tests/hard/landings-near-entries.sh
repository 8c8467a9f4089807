#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case_checks.sh"

check_input() {
    code_of loop_at_two | has 'jg .*<loop_at_two\+0x2>'
    code_of jumps_from_old_code | has 'jmp .*<has_middle\+0x2>'
    expect_stays 'own body' enters_loop jumps_from_old_code
    expect_inspected movable loop_at_two has_middle falls fallen_into skips_lock plain_add label_at_two \
        label_from_entry has_hidden_landing
}

check_rewritten() {
    expect_bytes "$1" loop_at_two 'eb..4801f8'
    expect_bytes "$1" label_at_two 'eb..(ffc0|eb..)31c9' # the label may get a patch of its own
    expect_bytes "$1" far_from_padding eb030f1f84e9
    expect_counted "$2" 'calls == 16' fallen_into
    expect_counted "$2" 'calls == 8 && instructions == 8 * 5' skips_lock
    expect_counted "$2" 'calls == 8 && instructions == 8 * 2 + 36 * 9' label_at_two
}

hard_assembly_case "$here/landings_near_entries.S"
