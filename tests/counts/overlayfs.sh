#!/usr/bin/env bash
# On overlayfs a mapping keeps no lock, and a file of the lower layer is copied when it is first written.
. "$(dirname "$0")/../lib/users.sh"
need_private_mounts

gcc -O2 "$programs/endings.c" -o subject
graft instrument counts subject -o counting
mkdir lower layers merged
GRAFT_OUTPUT=lower/data ./counting return 1
mount -t tmpfs none layers # the scratch folder may be on an overlay itself, which cannot be an upper layer
trap 'umount -l merged layers || true; clean_up' EXIT
mkdir layers/upper layers/work
mount -t overlay -o lowerdir=lower,upperdir=layers/upper,workdir=layers/work none merged ||
    skip "overlayfs cannot be mounted here"

export GRAFT_OUTPUT=merged/data
./counting wait 20 >ready &
wait_for test -s ready
./counting return 300
kill -KILL $!
expect_status 137 wait $!
expect_recorded merged/data work=321
expect_equal "$(find merged/data -name '*.slot' | wc -l)" 2
expect_recorded lower/data work=1
