#!/usr/bin/env bash
# A saved profile of format version 1 still reads whole, and its fingerprints still match. The archive holds two builds
# of tests/profiles/releases.c that differ only in their build IDs, and the profile of `./old 1000`.
. "$(dirname "$0")/../lib/harness.sh"

tar -xf "$here/saved-profile-1.txz"
graft optimize old -o trained --json -- ./old 1000 >trained.json 2>/dev/null
graft optimize old -o same --profile old.profile --json >same.json
graft optimize twin -o other --profile old.profile --allow-stale --json >other.json
for key in instructions taken_branches_before functions_moved; do
    expect_equal "$(jq .$key same.json)" "$(jq .$key trained.json)"
    expect_equal "$(jq .$key other.json)" "$(jq .$key trained.json)"
done
expect_equal "$(jq .matched_share other.json)" 1

# Fingerprints that were computed differently now would give other bytes. The first column is left out, since it has
# the file's path; each column is a zstd frame.
later_columns() { tail -c +"$(($(grep -obUaP '\x28\xb5\x2f\xfd' "$1" | sed -n '2s/:.*//p') + 1))" "$1"; }
graft optimize old -o same --profile old.profile --save-profile again.profile >/dev/null
later_columns old.profile >old.columns
later_columns again.profile | cmp - old.columns
