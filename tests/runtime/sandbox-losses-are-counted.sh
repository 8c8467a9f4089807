#!/usr/bin/env bash
# These filters only refuse, and the runtime has not seen them come.
. "$(dirname "$0")/../lib/sandboxes.sh"

for kind in calls memory; do
    for way in 'refuse work' 'fork refuse work' 'read-only work' 'read-only fork work' 'read-only library'; do
        read -ra words <<<"$way"
        record $kind unseen "${words[@]}" | has '^done$'
        expect_true "$(total graft.data .lost) > 0"
        not grep 'killed' err
    done
done

# A program that starts inside the sandbox can write to no file at all.
for kind in counts calls memory; do
    record $kind read-only exec exec exec work | has '^done$'
    expect_equal "$(grep -c 'cannot record' err)" 3
    expect_true "$(total graft.data .lost) >= 3"
    before=$(total graft.data .lost)
    graft merge graft.data -o merged.data >/dev/null
    expect_equal "$(graft report merged.data --json | jq .lost)" "$before"
done
