#!/usr/bin/env bash
# The filters, --callers and --by module give what the folded stacks of the whole recording say.
. "$(dirname "$0")/../lib/sampling.sh"

# folded_by SED_SCRIPT: edits the whole recording's stacks, and adds up those that become equal.
folded_by() { sed -nE "$1" folded | awk '{ sums[$1] += $2 } END { for (path in sums) print path, sums[path] }' | sort; }
filtered() { graft export rec --to folded -o filtered "$@" 2>/dev/null && sort filtered; }

record env -- ./spinner
expect_true "$(samples ';heavy;spin') > 0"
expect_equal "$(filtered --function '^heavy$')" "$(folded_by 's/.*;(heavy[; ])/\1/p')"
expect_equal "$(filtered --function '^main$' --depth 2)" "$(folded_by 's/.*;(main(;[^; ]+)?)[^ ]* /\1 /p')"
report_holds ".filtered == $(samples .) - $(samples ';heavy[; ]') and .samples > 0" rec --function '^heavy$'
report_holds "(.callers[] | select(.name == \"heavy\").total_samples) == $(samples ';heavy;spin')" rec --callers '^spin$'
report_holds '(.modules | map(.self_samples) | add) == .samples and (.modules[0].module | endswith("/spinner"))' \
    rec --by module
graft report rec --thread 1 2>&1 | has 'nothing matches the filters'
expect_error 2 'min-time needs the durations' graft report rec --min-time 1ms
expect_error 2 'filters do not go with it' graft export rec --to fdata -o profile --depth 1
