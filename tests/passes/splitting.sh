#!/usr/bin/env bash
# A block that never ran moves to the cold part.
. "$(dirname "$0")/../lib/passes.sh"

has_effect() {
    [[ $(code_of "$1" has_cold_path.cold) == *0xc01d* ]]
}

check_pass splitting
