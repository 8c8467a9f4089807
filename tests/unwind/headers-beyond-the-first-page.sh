#!/usr/bin/env bash
# A library's rules are cached under its build ID, which is also found when a rewrite has moved the program headers.
. "$(dirname "$0")/../lib/layout.sh"
. "$tests/lib/libgraft.sh"

with_libgraft unwind_plugins
gcc -E -P -x c -DBASE=0 -DDYNAMIC_FILE "$programs/code_first.ld" |
    sed 's/dynamic PT_DYNAMIC;/& notes PT_NOTE;/; /build-id/s/$/ :notes/' >script.ld
gcc -O2 -shared -fPIC -D_GNU_SOURCE "$programs/unwind_plugin.c" "$programs/own_headers.c" \
    -Wl,-T,script.ld,--eh-frame-hdr,--build-id -o original.so
graft optimize original.so --shuffle 1 -o moved.so >/dev/null
expect_true "$(table_offset moved.so) > 4096"

misses() { SHOW_MISSES=1 ./unwind_plugins "$@" | grep misses; }
expect_equal "$(misses ./moved.so ./moved.so ./moved.so ./moved.so)" "$(misses ./moved.so ./moved.so)"
