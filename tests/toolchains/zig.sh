#!/usr/bin/env bash
# labels: real long
# Zig's release builds come from LLVM, and its debug builds from its own code generator and linker. Neither has a libc.
. "$(dirname "$0")/../lib/toolchain.sh"

need_tools zig
for mode in ReleaseSafe Debug; do
    is_chosen $mode || continue
    "$tools/zig/bin/zig" build-exe -O $mode -target x86_64-linux --cache-dir cache --global-cache-dir cache "$tours/tour.zig"
    mv tour "$subjects/subject"
    check_program "Zig, $mode"
done
