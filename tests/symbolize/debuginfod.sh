#!/usr/bin/env bash
# Debug information comes from the debuginfod server that the user has named.
. "$(dirname "$0")/../lib/debug_info.sh"

g++ -O2 -g "$sample" -o program
strip program -o stripped
folder=server/buildid/$(readelf -n program | awk '/Build ID/ { print $3 }')
mkdir -p "$folder" empty
objcopy --only-keep-debug program "$folder/debuginfo"
list_addresses program
DEBUGINFOD_CACHE_PATH=$PWD/cache-1 DEBUGINFOD_URLS=file://$PWD/empty answers stripped >names
not grep -q main names
DEBUGINFOD_CACHE_PATH=$PWD/cache-2 DEBUGINFOD_URLS=file://$PWD/server expect_as_llvm stripped program
