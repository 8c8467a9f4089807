#!/usr/bin/env bash
# A call to another file goes straight through its GOT slot.
. "$(dirname "$0")/../lib/passes.sh"

has_effect() {
    [[ $(code_of "$1" calls_import) =~ call\ +\*.*\(%rip\) ]]
}

check_pass plt-bypass
