#!/usr/bin/env bash
# A file that `graft run` has mounted is not taken for an installed one, and costs no installation its saved original.
. "$(dirname "$0")/../lib/running.sh"
need_private_mounts

build_witness system/app/witness
cp system/app/witness original
make_bundle fast system/app/witness -- system/app/witness
make_bundle other system/app/witness -- sh -c 'system/app/witness; system/app/witness'
inside() { ./graft run "$1" -- ./graft "${@:2}"; }

inside fast status fast --json | jq -e '.files[0] | .state == "current" and (.installed | not)'
expect_error 1 'outside any .graft run' inside fast compare fast --ignore-output -- system/app/witness

# In this root, the file has the same path as outside, and is the same file.
mkdir -p "root$PWD/system"
mount --bind system "root$PWD/system"
covered() {
    mount --bind "$1/root$PWD/system/app/witness" "root$PWD/system/app/witness"
    expect_error 1 'mounted over it' graft "${@:2}" --root root
    umount "root$PWD/system/app/witness"
}
covered fast install fast
graft install fast --root root
covered other uninstall fast
graft uninstall fast --root root
cmp original system/app/witness
umount "root$PWD/system"
