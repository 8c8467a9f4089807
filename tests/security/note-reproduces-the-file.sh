#!/usr/bin/env bash
# The note's command and options, with the original and the profile, give the same bytes in another place.
. "$(dirname "$0")/../lib/harness.sh"

gcc -O2 "$programs/call_chain.c" -o original
mkdir elsewhere
cp original elsewhere/renamed
input=renamed

# expect_reproduced ARGUMENT...: makes `again` from the note of `first`, and these further arguments.
expect_reproduced() {
    local words
    mapfile -t words < <(graft inspect first --json | jq -r '(.command | split(" ")[]), .options[]')
    (cd elsewhere && graft "${words[@]}" "$input" -o again "$@" >/dev/null)
    cmp first elsewhere/again
}

rules=(--linkage 'local,global' --function-exclude '^main$|a b')
graft record counts --in original "${rules[@]}" -o counts.data -- ./original >/dev/null
graft optimize original -o first --huge-pages --max-functions 3 --disable-pass splitting --disable-pass inlining \
    "${rules[@]}" --save-profile saved -- ./original >/dev/null
expect_reproduced --profile ../saved
expect_reproduced --profile ../counts.data

graft optimize original -o first --shuffle 9 --min-instructions 4 >/dev/null
expect_reproduced

# An instrumented file holds its original's path, for its recordings.
input=../original
graft instrument counts original -o first --exact --visibility default >/dev/null
expect_reproduced
graft instrument calls original -o first --stacks main --internal-library-deps >/dev/null
expect_reproduced
graft instrument memory original -o first --start-after 5 --stop-after 1000 --max-size 2M --physical >/dev/null
expect_reproduced
