#!/usr/bin/env bash
# A large .eh_frame is in the output only once, unless the program refers to it. Later tools accept the split segment.
. "$(dirname "$0")/../lib/layout.sh"

has_old_frames() { [[ $(readelf -SW rewritten/subject) == *'.graft.old_frames '* ]]; }

while read -r mode flags; do
    echo "$mode $flags"
    # shellcheck disable=SC2086
    link_subject "$mode" "$here/many_frames.cc" $flags -lstdc++
    check_layout optimize --shuffle 1 --function-restrict 'main|middle'
    not has_old_frames
    strip -o stripped original/subject
    strip rewritten/subject
    expect_true "$(stat -c %s rewritten/subject) < $(stat -c %s stripped) + 30000"
done <<'END'
fixed
shared
pie -fuse-ld=lld
fixed -fuse-ld=lld
END

# Code holds the table's address, in two forms, and then data does.
echo 'own_frames = ADDR(.eh_frame);' >frames.ld
for case in 'pie 1' 'fixed 1' 'pie 2' 'fixed 2'; do
    link_subject "${case% *}" "$here/many_frames.cc" "-DOWN_FRAMES=${case#* }" frames.ld -lstdc++
    graft optimize --shuffle 1 --function-restrict main original/subject -o rewritten/subject >/dev/null
    expect_equal "$(rewritten/subject)" "$(original/subject)"
    has_old_frames
done
