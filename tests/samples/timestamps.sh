#!/usr/bin/env bash
# Samples have times, which windows, the view and the timeline exports use, and which --append and merge keep.
. "$(dirname "$0")/../lib/sampling.sh"

recorder_build=graft
record env -- ./spinner
all=$(samples .)
expect_true "$(stat -c %s rec/*.samples) < 20000 + 8 * $all"

# The program runs heavy, and then light.
graft export rec --to chrome -o trace.json
start_of() { jq --arg name "$1" '[.traceEvents[] | select(.ph == "B" and .name == $name).ts] | min | floor' trace.json; }
turn=$(start_of light)
expect_true "$(start_of heavy) < $turn"
jq -e '[.traceEvents[].ph] | (map(select(. == "B")) | length) == (map(select(. == "E")) | length)' trace.json

count() { fast_graft report "$@" --json | jq .samples; }
expect_equal $(($(count rec --until "${turn}us") + $(count rec --from "${turn}us"))) "$all"
graft export rec --to folded -o folded --from "$((turn + 1))us"
expect_equal "$(samples ';heavy')" 0
expect_true "$(samples ';light') > 0"

graft view rec --function '^(heavy|light)$' --depth 1 >steps
expect_equal "$(grep -oE 'heavy|light|spin' steps | uniq | xargs)" 'heavy light'
fast_graft view rec --min-time 1000s 2>&1 | not grep main
fast_graft export rec --to perfetto -o trace.pftrace --function '^light$'
grep -aq light trace.pftrace
not grep -aq heavy trace.pftrace

record env --append -- ./spinner
graft merge rec -o merged
phases() { fast_graft view "$1" --function '^(heavy|light)$' --depth 1 | grep -oE 'heavy|light' | uniq | xargs; }
expect_equal "$(phases rec)" 'heavy light heavy light'
expect_equal "$(phases merged)" 'heavy light heavy light'

tar -xf "$tests/formats/version-1.tar.xz" samples
expect_error 1 'without times' graft view samples
expect_error 1 'without times' graft report samples --from 1ms
graft merge samples rec -o mixed
expect_equal "$(count mixed)" $(($(count samples) + $(count rec)))
