#!/usr/bin/env bash
# The time in which Graft rewrites a library or a child's program is not that of the function that waits for it.
. "$(dirname "$0")/../lib/tracing.sh"

gcc -O2 "$here/waits_for_graft.c" -o subject
library=$(g++ -print-file-name=libstdc++.so.6)
graft record calls --function-include '^(load|start)$' -- ./subject "$library" 'bash -c :' >elapsed

# The program prints how long each function took by the clock, of which the rewriting is nearly all.
while read -r name real; do
    report_holds ".functions[] | select(.name == \"$name\") | .total_ns < $real / 2 and .max_ns < $real / 2"
done <elapsed
expect_equal "$(wc -l <elapsed)" 2
