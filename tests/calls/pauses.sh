#!/usr/bin/env bash
# The time in which Graft rewrites a library or a child's program is not that of the function that waits for it.
. "$(dirname "$0")/../lib/tracing.sh"

gcc -O2 -pthread "$here/waits_for_graft.c" -o subject
library=$(g++ -print-file-name=libstdc++.so.6)
graft record calls --function-include '^(load|start|await|join)$' -- \
    ./subject "$library" 'bash -c :' libzstd.so.1 liblzma.so.5 >elapsed

# The program prints how long each function took by the clock, of which the rewriting is nearly all.
while read -r name real; do
    report_holds ".functions[] | select(.name == \"$name\") | .total_ns < $real / 2 and .max_ns < $real / 2"
done <elapsed
expect_equal "$(wc -l <elapsed)" 4

# Nor is the time in which the runtime sifts a full buffer. There are over 20, each of more than a microsecond.
gcc -O2 -pthread "$here/long_runs.c" -o subject
retrace --within .
trace plain 100000
graft view --json --function '^first$' --depth 1 |
    jq --exit-status '.records | .[1].time_ns - .[0].time_ns > .[1].duration_ns + 20000 and .[1].duration_ns > 100000'

# Nor is the growing and flushing of a plain timeline's buffer. Here each flush is delayed by a fifth of a second.
retrace
rm -r graft.data
strace -o delayed -e trace=pwritev -e inject=pwritev:delay_exit=200000 ./traced plain 20000
delay=$(($(grep -c DELAYED delayed) * 200000000))
((delay))
graft view --json --function '^first$' --depth 1 |
    jq --exit-status ".records | .[1].time_ns - .[0].time_ns >= .[1].duration_ns + $delay"

# A window's edge may lie in such a pause. The times before and after it still add up to the whole.
time_of_first() { graft report --json "$@" | jq '.functions[] | select(.name == "first").total_ns'; }
middle=$(graft view --json --function '^first$' --depth 1 | jq '.records[0].time_ns + 100000000')ns
expect_equal $(($(time_of_first --until "$middle") + $(time_of_first --from "$middle"))) "$(time_of_first)"

# Nor is the making of a thread's file. Here each reservation of disk space is delayed by over half a second.
gcc -O2 -xc - -o subject <<<'int getppid(void); int main(void) { return !getppid(); }'
retrace --imports --function-restrict getppid
rm -r graft.data
strace -o delayed -e trace=fallocate -e inject=fallocate:delay_exit=600000 ./traced
has DELAYED delayed
report_holds '.functions[0] | .name == "getppid" and .total_ns < 6e8'
