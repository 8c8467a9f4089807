#!/usr/bin/env bash
# A switch's usual case is tested for before the jump table is used.
. "$(dirname "$0")/../lib/passes.sh"

has_effect() {
    [[ $(code_of "$1" has_usual_case) =~ cmp\ +\$0x2,%rcx ]]
}

check_pass switch-peeling
