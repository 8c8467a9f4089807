#!/usr/bin/env bash
# Files that earlier versions of Graft wrote still say where they came from. The first release wrote no note.
. "$(dirname "$0")/../lib/harness.sh"

for name in without-note note-1; do
    xz -dc "$here/outputs/$name.xz" >$name
    graft inspect $name --json | diff "$here/outputs/$name.json" -
    graft inspect $name | has "^original's build ID +$(jq -r .original_build_id "$here/outputs/$name.json")$"
done
graft inspect without-note | has '^It has no note'
