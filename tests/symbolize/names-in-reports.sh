#!/usr/bin/env bash
# Reports and selection patterns gain names once a stripped file's debug file is there.
. "$(dirname "$0")/../lib/debug_info.sh"

gcc -O2 -g -D_GNU_SOURCE "$programs/spinner.c" -o program
strip program -o stripped
file_by_build_id program debug
graft record samples -o sampled -- ./stripped
graft record counts -o counted --in ./stripped -- ./stripped
selected() { graft inspect stripped --json "$@" | jq '[.functions[] | select(.selected)] | length'; }

expect_equal "$(figure sampled heavy total_samples) $(figure counted heavy calls)" '0 0'
expect_equal "$(selected --function-restrict '^heavy$')" 0
export GRAFT_DEBUG_PATH=$PWD/debug
expect_equal "$(selected --function-restrict '^heavy$' --min-instructions 1)" 1
expect_true "$(selected --module-restrict 'spinner\.c$' --min-instructions 1) >= 5"
rm stripped
expect_true "$(figure sampled heavy total_samples) > 0 && $(figure counted heavy calls) == 1"
