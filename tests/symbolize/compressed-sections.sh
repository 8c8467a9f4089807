#!/usr/bin/env bash
# Sections that are compressed with zlib or zstd give the same answers.
. "$(dirname "$0")/../lib/debug_info.sh"

g++ -O2 -g "$sample" -o program
for method in zlib zlib-gnu zstd; do
    objcopy --compress-debug-sections=$method program packed
    readelf -tW packed | has 'ZLIB|ZSTD|zdebug_info'
    expect_as_llvm packed program
done
