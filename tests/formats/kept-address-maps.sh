#!/usr/bin/env bash
# Each version of the address map still leads from the copies to the original's lines. The archive holds one stripped
# build of kept.c as shuffled by each version, the build's debug file, and the line for each byte of the new code.
. "$(dirname "$0")/../lib/harness.sh"

tar -xf "$here/address-maps.txz"
for version in 1 2; do
    header=$(section_offset map-$version .graft.rodata)
    expect_equal "$(od -An -tu4 -j $((header + 8)) -N 4 map-$version | xargs)" $version
    GRAFT_DEBUG_PATH=debug graft symbolize -e map-$version -s <addresses | diff lines -
done
