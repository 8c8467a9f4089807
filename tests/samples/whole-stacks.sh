#!/usr/bin/env bash
# Static and optimized programs give whole stacks, in about the right shares.
. "$(dirname "$0")/../lib/sampling.sh"

spinner -static -o static
graft optimize spinner -o optimized --shuffle 1
recorder_build=graft
for launcher in "${launchers[@]}"; do
    for program in static optimized; do
        record "$launcher" -- ./$program
        expect_share '^_start;.*;main;heavy;spin' 0.4 0.95
        expect_share '^_start;.*;main;light;spin' 0.05 0.55
    done
done
