#!/usr/bin/env bash
# A hot jump to a short tail is replaced by a copy of the tail.
. "$(dirname "$0")/../lib/passes.sh"

has_effect() {
    [[ $(code_of "$1" shares_tail) == *ret*ret* ]]
}

check_pass tail-duplication
