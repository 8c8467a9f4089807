# shellcheck shell=bash
# Reads the arguments and results in a recording of calls.
. "$(dirname "${BASH_SOURCE[0]}")/tracing.sh"

# viewed_calls [RECORDING]: the lines of `graft view` without their columns and indentation. Addresses become ADDRESS.
viewed_calls() {
    graft view "$@" | sed -E 's/^ *[0-9.]+ +[0-9]+ +([0-9.]+ [a-z]?s +)?//; s/0x[0-9a-f]{6,12}\b/ADDRESS/g'
}

# expect_calls: each line of standard input is a whole line of the file `calls`.
expect_calls() {
    local line
    while IFS= read -r line; do
        grep -qFx -- "$line" calls || { grep -F -- "${line%%(*}" calls | head >&2; fail "no call $line"; }
    done
}
