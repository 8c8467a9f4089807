#!/usr/bin/env bash
# A bundle that is damaged, or that root cannot trust, gets one error, and the command does not start.
. "$(dirname "$0")/../lib/running.sh"

bundle_witness
expect_error 1 'absent' ./graft run absent -- app/witness

cp -a fast cut
truncate -s 40 cut/bundle.json
expect_error 1 'bundle.json' ./graft run cut -- app/witness

cp -a fast changed
echo >>"changed/root$PWD/app/witness"
expect_error 1 'changed' ./graft run changed -- app/witness

for entry in . run.so "root$PWD/app/witness"; do
    is_root || break
    chmod o+w "fast/$entry"
    expect_error 1 'other users can write' ./graft run fast -- app/witness
    chmod o-w "fast/$entry"
done
