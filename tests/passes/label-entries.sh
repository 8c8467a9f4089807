#!/usr/bin/env bash
# The label that an unresolved jump lands on gets a patch, which leads back into the copy.
. "$(dirname "$0")/../lib/passes.sh"

has_effect() {
    [[ $(code_of "$1" computes_goto .text) =~ jmp\ +\*[^\;]*\;\ jmp\  ]]
}

check_pass label-entries
