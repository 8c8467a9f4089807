#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

# A loop of calls has no branch to save.
gcc -O2 "$programs/endings.c" -o subject
graft record counts -- ./subject return 100000
graft optimize subject -o out --profile graft.data | has '^Expect no gain'
graft optimize subject -o out --profile graft.data --json | jq -e '.gain_expected == false'

# shellcheck disable=SC2016
fast_graft record counts --in perl -- perl -e '$seen{join "-", split //}++ for 1 .. 3000'
fast_graft optimize perl -o out --profile graft.data >summary
not grep -q 'no gain' summary
has '^Taken branches per 1,000 instructions: [0-9.]+ before, [0-9.]+ after' summary
has "% of the profile's instructions now run in new code" summary
fast_graft optimize perl -o out --profile graft.data --json |
    jq -e '.gain_expected and .taken_branches_after < .taken_branches_before'
