#!/usr/bin/env bash
. "$(dirname "$0")/../lib/refusals.sh"

graft record counts -o sound -- ./program
module=$(basename sound/*.module)
counter_file=$(basename sound/*.slot)

# expect_damage_refused PATTERN COMMAND...: the command damages a copy of the recording, from within it.
expect_damage_refused() {
    rm -rf damaged
    cp -r sound damaged
    (cd damaged && "${@:2}")
    expect_refusal "damaged.*$1" graft report damaged
    expect_refusal "damaged.*$1" graft optimize program -o out/old --profile damaged
    expect_refusal "damaged.*$1" graft export damaged --to lcov -o out/old
    expect_refusal "damaged.*$1" graft merge damaged -o out/merged
}

expect_damage_refused 'is no recording' rm recording
expect_damage_refused 'recording: is damaged' truncate -s 12 recording
expect_damage_refused 'from a newer Graft' overwrite recording 8 '\x63'
expect_damage_refused 'module: is damaged' truncate -s -1 "$module"
expect_damage_refused 'module: is damaged' truncate -s 0 "$module"
expect_damage_refused 'module: is damaged' overwrite "$module" 150 '\xde\xad'
expect_damage_refused 'slot: has no \.module file' rm "$module"
expect_damage_refused 'slot: is cut short' truncate -s -8 "$counter_file"
expect_damage_refused 'slot: is damaged' overwrite "$counter_file" 0 X

mkdir later
gcc -O0 program.c -o later/program
expect_refusal 'sound: is a profile of another build' graft optimize later/program -o out/old --profile sound
