#!/usr/bin/env bash
# Sampling needs no privilege, and no memory that can be locked.
. "$(dirname "$0")/../lib/sampling.sh"

. "$tests/lib/users.sh"
for launcher in "${launchers[@]}"; do
    as_user "$launcher" ./graft record samples -o rec -- ./spinner
    fold_stacks
    expect_share '^_start.*main;heavy;spin' 0.4
done
as_user prlimit --memlock=0 ./graft record samples -o rec -- ./spinner
fold_stacks
expect_share '^_start.*main;heavy;spin' 0.4
expect_no_leftovers
