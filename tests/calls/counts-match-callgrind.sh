#!/usr/bin/env bash
# Callgrind counts how often each function's first instruction ran.
. "$(dirname "$0")/../lib/tracing.sh"
. "$tests/lib/other_profilers.sh"

cp "$(command -v gzip)" gzip
seq 20000 >input
instruction_counts ./gzip -9nc input | sort >instructions
graft record calls --min-instructions 0 -- ./gzip -9nc input | cmp - callgrind.stdout

graft inspect gzip --json --min-instructions 0 | jq -r '.functions[] | select(.selected).address' | sort >selected
graft report --json | jq -r '.functions[] | "\(.address) \(.calls)"' | sort >traced
join selected instructions | diff - traced
expect_true "$(wc -l <traced) > 15"
report_holds '.calls > 50000 and .lost == 0'
