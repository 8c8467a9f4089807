#!/usr/bin/env bash
# A call through a pointer gets a guard, and a direct call to its usual target.
. "$(dirname "$0")/../lib/passes.sh"

has_effect() {
    [[ $(code_of "$1" calls_pointer) =~ cmp.*call\ +[0-9a-f]+\ \<usual_target\> ]]
}

check_pass call-promotion
