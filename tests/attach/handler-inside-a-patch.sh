#!/usr/bin/env bash
. "$(dirname "$0")/../lib/attaching.sh"

compile inside "$here/attach_inside.c"
start_subject ./inside
selection=(--function-restrict '^(pick|wrap)$' --min-instructions 0)

# The interrupted branch goes on in the copy.
for kind in calls counts; do
    tell hold-in-pick 2
    attach "$kind" "${selection[@]}"
    tell release
    tell call
    detach
    expect_equal "$(figure graft.data pick calls)" 1
    expect_restored "$subject"
done

# The copy has no such place for a jump behind a branch, so that one patch is left out.
tell hold-in-pick 4
attach calls "${selection[@]}"
tell release
tell call
detach_with_warnings
has 'stayed inside 1 of the places' graft.err
expect_equal "$(figure graft.data wrap calls)" 1
expect_restored "$subject"
end_subject
