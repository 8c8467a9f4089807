#!/usr/bin/env bash
. "$(dirname "$0")/../lib/refusals.sh"

# Root may write anywhere, unless it gives up its capabilities.
powerless=()
((EUID)) || powerless=(setpriv --bounding-set=-all --inh-caps=-all)

# expect_output_refused OUT PATTERN
expect_output_refused() {
    local message="$1: cannot write: $2" command=("${powerless[@]}" "$build/graft-sanitized")
    expect_refusal "$message" "${command[@]}" optimize program -o "$1" -- touch trained
    expect_refusal "$message" "${command[@]}" instrument counts program -o "$1"
    [[ ! -e trained ]] || fail "trained although the result could not be written"
}

expect_output_refused missing/new 'No such file'
expect_output_refused out/old/new 'Not a directory'
expect_output_refused "out/$(printf '%0300d' 0)" 'File name too long'
expect_output_refused out '.*no regular file'
mkfifo pipe
expect_output_refused pipe '.*no regular file'
chmod a-w out
expect_output_refused out/old 'Permission denied'
chmod u+w out
