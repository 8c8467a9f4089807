#!/usr/bin/env bash
# Unnamed functions pair by their code, and never by an address in another build.
. "$(dirname "$0")/../lib/harness.sh"

gcc -O1 "$here/versions.c" -o before.full
gcc -O1 -DSECOND "$here/versions.c" -o after.full
for version in before after; do
    strip $version.full -o $version
    fast_graft record counts --in $version -o $version.data -- ./$version
done
unnamed() { nm "$2.full" | sed -n "s/^0*\\([0-9a-f]*\\) T $1\$/sub_\\1/p"; }
expect_equal "$(unnamed added after)" "$(unnamed steady before)"

old_name_of() { jq -r --arg name "$(unnamed "$1" after)" '.functions[] | select(.new.name == $name).old.name' diff.json; }
graft diff before.data after.data --json >diff.json
expect_equal "$(old_name_of steady) $(old_name_of grows)" "$(unnamed steady before) $(unnamed grows before)"
expect_equal "$(old_name_of added)" null

cp after before
graft diff before.data after.data --json >diff.json
expect_equal "$(old_name_of steady) $(old_name_of added)" 'null null'
graft diff before.data after.data | has 'unnamed functions on one side only'
