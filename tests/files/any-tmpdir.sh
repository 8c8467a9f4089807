#!/usr/bin/env bash
# Children are recorded whatever TMPDIR is.
. "$(dirname "$0")/../lib/users.sh"
need_private_mounts

gcc -O2 "$programs/endings.c" -o subject
mkdir real no-programs
ln -s real linked
mount -t tmpfs -o noexec tmpfs no-programs
trap 'umount "$scratch/no-programs"; clean_up' EXIT
cp subject no-programs
not no-programs/subject return 1
rm no-programs/subject

long=$(printf '%0120d' 0)
for folder in 'a:b' 'two words' "\$LIB" linked no-programs "$long" "$long/$long/$long"; do
    mkdir -p "$folder"
    expect_equal "$(TMPDIR=$folder graft record calls --module-restrict subject --min-instructions 0 -- \
        sh -c './subject return 5; true' 2>&1)" "done"
    expect_equal "$(figure graft.data work calls)" 5
    expect_equal "$(ls -A "$folder")" ""
done
TMPDIR=absent expect_error 125 'absent: cannot make a folder there, as TMPDIR asks' graft record calls -- true
