#!/usr/bin/env bash
. "$(dirname "$0")/../lib/tracing.sh"
. "$tests/lib/users.sh"
need_private_mounts

build_cases -pie
graft instrument memory cases -o alone
mkdir small
for size in 100k 1m 3m; do
    mount -t tmpfs -o size=$size none small
    GRAFT_OUTPUT=small/alone.data ./alone work 3000000 2>messages
    expect_equal "$(grep -c 'no space left' messages)" 1
    expect_true "$(total small/alone.data .lost) > 0"
    umount small
done

mount -t tmpfs -o size=3m none small
expect_error 125 'No space left' graft record memory --in cases -o small/graft.data -- ./cases work 50000000
expect_true "$(total small/graft.data .lost) > 0"
umount small
