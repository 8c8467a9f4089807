#!/usr/bin/env bash
. "$(dirname "$0")/../lib/attaching.sh"

compile inside "$here/attach_inside.c"
start_subject ./inside
attaching_graft=("$build/graft")
selection=(--function-restrict '^(pick|wrap)$' --min-instructions 0)

# A handler interrupts the first probe, and is still running when Graft lets go.
attach calls "${selection[@]}"
tell call
tell hold-after 8
detach_with_warnings
has 'stays mapped' graft.err
code_is_the_files "$subject"
has_implant "$subject"
expect_error 125 'has files of it mapped; give -o another' graft record calls --pid "$subject" "${selection[@]}"
tell release
tell call
visit counts "${selection[@]}"
expect_restored "$subject"
end_subject
