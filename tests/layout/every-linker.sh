#!/usr/bin/env bash
# The linkers order sections and pack segments each in its own way, and have flags that change both.
. "$(dirname "$0")/../lib/layout.sh"

while read -r mode flags; do
    echo "$mode $flags"
    # shellcheck disable=SC2086
    link_subject "$mode" "$programs/own_headers.c" $flags
    check_layout
done <<'END'
pie -Wl,-z,noseparate-code
shared -Wl,-z,max-page-size=0x200000
fixed -fuse-ld=gold
shared -fuse-ld=lld -Wl,--no-rosegment
pie -fuse-ld=lld -Wl,-z,separate-loadable-segments
pie -fuse-ld=mold
static -fuse-ld=mold
END
