#!/usr/bin/env bash
# A stack of 300 KB, far more than the kernel copies, is whole, as is one through code without unwind information.
. "$(dirname "$0")/../lib/sampling.sh"

spinner -fno-asynchronous-unwind-tables -o no-tables
for launcher in "${launchers[@]}"; do
    record "$launcher" -- ./spinner deep
    expect_share '^_start.*;main;(descend;){301}heavy;spin' 0.5
    expect_true "$(figure rec descend total_samples) <= $(samples .)"

    record "$launcher" -- ./no-tables
    expect_share '^_start;.*;main;heavy;spin' 0.4
done
