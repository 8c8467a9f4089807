#!/usr/bin/env bash
# Lines of a large function that the linker has dropped are not taken for those of other code.
. "$(dirname "$0")/../lib/debug_info.sh"

{
    echo 'volatile int sink; void dropped(void) {'
    seq -f 'sink = %g;' 2000
    echo '}'
    cat "$sample"
} >both.cc
for linker in bfd lld; do
    g++ -O2 -g -ffunction-sections -Wl,--gc-sections -fuse-ld=$linker both.cc -o program
    not grep -q dropped <(nm program)
    list_addresses program
    graft symbolize -e program -s <addresses | cut -d ' ' -f 1 | cut -d : -f 2 | sort -n >lines
    expect_true "$(head -n 1 lines) > 2002"
done
