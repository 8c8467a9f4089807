#!/usr/bin/env bash
# A note of an unknown kind may hold an offset from its own address, or a pointer that the loader relocates.
. "$(dirname "$0")/../lib/layout.sh"

while read -r mode flags; do
    echo "$mode $flags"
    # shellcheck disable=SC2086
    link_subject "$mode" "$here/own_notes.c" $flags
    readelf -SW original/subject | has '\[ [1-5]\] \.note\.own '
    check_layout
    has '^found through a note$' expected
done <<'END'
pie -DOFFSET_IN_NOTE
pie -DOFFSET_IN_NOTE -fuse-ld=lld
pie -DOFFSET_IN_NOTE -Wl,-z,noseparate-code
shared -DOFFSET_IN_NOTE -fuse-ld=gold
fixed -DOFFSET_IN_NOTE
static -DOFFSET_IN_NOTE
pie -DPOINTER_IN_NOTE -Wl,-z,notext
END

# lld starts the next segment right behind in the file. With tables too small to make room, that one has to move back.
cat >small.c <<'END'
__asm__(".pushsection .note.own, \"a\", @note; .long 0, 0, 1; .popsection");
int main(void) { return 0; }
END
link_subject pie small.c -fuse-ld=lld
check_layout
code_offset() { loads "$1" | awk '$5 == "RE" { print $1; exit }'; }
expect_equal $(($(code_offset rewritten/subject) - $(code_offset original/subject))) 4096
