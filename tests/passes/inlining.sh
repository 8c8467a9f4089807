#!/usr/bin/env bash
# A small leaf's code takes the place of a hot call to it.
. "$(dirname "$0")/../lib/passes.sh"

has_effect() {
    [[ $(code_of "$1" calls_leaf) == *0x1eaf* ]]
}

check_pass inlining
