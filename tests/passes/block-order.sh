#!/usr/bin/env bash
# The likelier path comes first, so that it is reached by falling through.
. "$(dirname "$0")/../lib/passes.sh"

has_effect() {
    [[ $(code_of "$1" has_late_hot_path) == *0x3333*0x1111* ]]
}

check_pass block-order
