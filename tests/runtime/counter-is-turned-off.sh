#!/usr/bin/env bash
# A program that forbids itself the time-stamp counter runs on, though the probes would read it.
. "$(dirname "$0")/../lib/sandboxes.sh"

for way in 'no-counter work' 'no-counter fork library'; do
    read -ra words <<<"$way"
    ./subject "${words[@]}" >expected
    has '^done$' expected
    for kind in calls memory; do
        record $kind "${words[@]}" | diff expected -
        has 'turned off the time-stamp counter' err
        expect_true "$(total graft.data .lost) > 0"
    done
done

record counts no-counter work | has '^done$'
expect_equal "$(figure graft.data work calls) $(total graft.data .lost)" "100000 0"
