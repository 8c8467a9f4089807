#!/usr/bin/env bash
# What earlier versions of Graft wrote still reads the same. scripts/keep-recordings made each set.
. "$(dirname "$0")/../lib/harness.sh"
. "$tests/lib/kept_figures.sh"

# Lists the figures that are now missing or different. Objects may gain keys, but lists must keep their length.
differences() {
    jq --null-input --raw-output --slurpfile kept "$1" --slurpfile now "$2" '
        def figure: if type == "array" then {length: length} elif type == "object" then "object" else . end;
        ($kept | add) as $kept | ($now | add) as $now | $kept | paths as $path
        | [$kept, $now | try (getpath($path) | figure) catch null]
        | select(.[0] != .[1]) | "\($path | join(" ")): was \(.[0]), is \(.[1])"'
}

echo '{"a": [{"b": 1}]}' >before
differences before <(echo '{"a": [{"b": 2}]}') | has '^a 0 b: was 1, is 2$'
expect_equal "$(differences before <(echo '{"a": [{"b": 1, "c": 2}]}'))" ""

for archive in "$tests"/formats/*.tar.xz; do
    cd "$(mktemp -d -p "$scratch")"
    tar -xf "$archive"
    kept_figures >figures
    expect_equal "$(differences "${archive%.tar.xz}.jsonl" figures)" ""

    # These follow from kept.c alone.
    for kind in counts calls; do
        expect_equal "$(figure $kind touch calls) $(figure $kind rare calls)" '8400 9'
    done
    expect_equal "$(figure memory touch stores)" $((2 * 100 * 8))
done
