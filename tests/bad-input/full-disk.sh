#!/usr/bin/env bash
# The disk is a tiny tmpfs, in a mount namespace of the test's own.
if [[ ${1-} != inside ]] && unshare --map-root-user --mount true; then
    exec unshare --map-root-user --mount bash "$0" inside
fi
. "$(dirname "$0")/../lib/refusals.sh"
[[ ${1-} == inside ]] || skip "user namespaces are forbidden here"

graft record counts -o counts -- ./program
mount -t tmpfs -o size=8k tmpfs out
trap 'umount "$scratch/out"; clean_up' EXIT
echo precious >out/old

expect_refusal 'out/old: cannot write: No space left' graft optimize program -o out/old --shuffle 1
expect_refusal 'out/old: cannot write: No space left' graft instrument counts program -o out/old
expect_refusal '.*No space left' graft merge counts -o out/merged
TMPDIR=$PWD/out expect_refusal '.*No space left' graft optimize program -o new -- ./program
