#!/usr/bin/env bash
# A diff pairs the functions of two builds with different file names, and gives each side's row of the report.
. "$(dirname "$0")/../lib/harness.sh"

gcc -O1 "$here/versions.c" -o before
gcc -O1 -DSECOND "$here/versions.c" -o after

for kind in counts calls memory samples; do
    for version in before after; do
        if [[ $kind == samples ]]; then
            fast_graft record samples --frequency 5000 -o $version.$kind -- ./$version 20000000
        else
            fast_graft record $kind --in $version -o $version.$kind -- ./$version 100000
        fi
        fast_graft report $version.$kind --json >$version.json
    done
    graft diff before.$kind after.$kind --json >diff.json
    sides() { jq -cS --arg name "$1" '.functions[] | select(.name == $name) | [.old, .new]' diff.json; }
    reported() { jq -cS --arg name "$1" 'first(.functions[] | select(.name == $name)) // null' "$2.json"; }
    for name in grows steady added removed; do
        expect_equal "$(sides $name)" "[$(reported $name before),$(reported $name after)]"
    done
    has '^\[null,\{' <(sides added)
    has '\},null\]$' <(sides removed)
    jq -e '.measure as $key | [.functions[] | (.new[$key] // 0) - (.old[$key] // 0) | fabs] | . == (sort | reverse)' diff.json
done

graft diff before.counts after.counts >table
sed -n 2p table | has '^ +\+[0-9]+ +\+200\.0% +[0-9]+ +[0-9]+ +\+2 +after +grows$'
has ' gone .* removed$' table
not grep steady table
graft diff before.memory before.memory | has '^0 of [0-9]+ functions changed'
expect_equal "$(graft diff before.calls after.calls --json --limit 2 | jq '.functions | length')" 2
expect_equal "$(graft diff before.calls after.calls --json --function '^grows$' | jq -c '[.functions[].name]')" '["grows"]'

expect_error 1 'before.counts: is a .counts. recording, and after.calls is a .calls. one' graft diff before.counts after.calls
expect_error 1 missing graft diff before.counts missing
expect_error 2 'too few arguments' graft diff before.counts
expect_error 1 'is the recording or lies in it' graft diff before.counts after.counts --html after.counts/page.html
