#!/usr/bin/env bash
# A debug file is found by build ID or by debuglink, and one of another build is not used.
. "$(dirname "$0")/../lib/debug_info.sh"

g++ -O2 -g "$sample" -o program
strip program -o stripped
file_by_build_id program debug
list_addresses program
expect_equal "$(answers stripped | grep -v ^0x | sort -u | xargs)" '?? ??:0'
GRAFT_DEBUG_PATH=nowhere::debug expect_as_llvm stripped program

mkdir .debug elsewhere
for id in sha1 none; do
    g++ -O2 -g -Wl,--build-id=$id "$sample" -o program
    objcopy --only-keep-debug program program.debug
    objcopy --strip-all --add-gnu-debuglink=program.debug program linked
    expect_as_llvm linked program
    mv program.debug .debug
    ln -sf ../linked elsewhere/link
    expect_as_llvm elsewhere/link program
    g++ -O1 -g -Wl,--build-id=$id "$sample" -o .debug/program.debug
    expect_equal "$(answers linked | grep -v ^0x | sort -u | xargs)" '?? ??:0'
done
