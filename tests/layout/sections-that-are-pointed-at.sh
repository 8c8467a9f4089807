#!/usr/bin/env bash
# What follows the program headers makes way for more of them only if nothing else leads to it.
. "$(dirname "$0")/../lib/layout.sh"

later_tools=(strip eu-strip llvm-strip)

while read -r mode section flags; do
    echo "$mode $section $flags"
    echo "target = ADDR($section);" >target.ld
    # shellcheck disable=SC2086
    link_subject "$mode" "$here/own_notes.c" target.ld $flags
    readelf -SW original/subject | has "\[ [1-5]\] $section "
    check_layout
    expect_equal "$(build_id rewritten/subject | wc -l)" 1
    not test "$(build_id rewritten/subject)" = "$(build_id original/subject)"
done <<'END'
fixed .interp
fixed .note.ABI-tag -DPOINTER_IN_DATA
fixed .note.gnu.build-id -mcmodel=large
static .note.gnu.build-id
pie .interp -DOFFSET_IN_DATA
pie .note.gnu.build-id
pie .note.gnu.build-id -fuse-ld=lld
pie .note.ABI-tag -mcmodel=large
pie .gnu.hash -DPOINTER_IN_DATA
shared .gnu.hash
END

# Here only another file knows the address.
echo 'target = ADDR(.note.gnu.build-id);' >target.ld
gcc -shared -x c /dev/null -x none target.ld -o original/subject
gcc -fPIC -D_GNU_SOURCE "$here/own_notes.c" -Loriginal -l:subject -o launcher 2>/dev/null
mode=shared
readelf -r original/subject | not grep target
check_layout
