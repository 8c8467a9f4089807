#!/usr/bin/env bash
# A branch to a lone jump becomes a conditional tail call.
. "$(dirname "$0")/../lib/passes.sh"

has_effect() {
    [[ $(code_of "$1" branches_to_jump) =~ je\ +[0-9a-f]+\ \<usual_target\> ]]
}

check_pass jump-threading
