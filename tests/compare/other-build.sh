#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

gcc -O1 "$programs/call_chain.c" -o earlier
gcc -O2 "$programs/call_chain.c" -o later
strip later -o stripped
for name in earlier later; do graft optimize $name -o $name-shuffled --shuffle 1; done
compare() { graft compare "$@" --pairs 1 --ignore-output -- "./$1" 2>err; }

compare later earlier-shuffled | has "earlier-shuffled was made from another build than later .*$(build_id earlier)"
has 'warning: earlier-shuffled was made from another build' err
compare later-shuffled earlier-shuffled --json | jq -e '.mismatch | test("another build")'
compare stripped later-shuffled | has 'other bytes than stripped'
for pair in 'later later-shuffled' 'later-shuffled later-shuffled' 'later earlier'; do
    # shellcheck disable=SC2086
    compare $pair --json | jq -e '.mismatch == null'
    expect_equal "$(<err)" ""
done
