#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

sample() { perf record -q --no-buildid-cache -e cpu-clock:u -F 500 --call-graph dwarf,1024 -o perf.data "$@"; }

sample true || skip "perf events are forbidden here"
gcc -O2 "$programs/call_chain.c" -o subject
strip subject -o stripped
graft optimize stripped -o optimized -- ./stripped train
sample ./optimized spin

# Only the copies have these names.
name() { address_of "$1" | sed s/0x/sub_/; }
perf script -F ip,sym --no-inline | awk 'NF { stack = stack $2 " "; next } stack { print stack; stack = "" }' >stacks
chain="^$(name innermost)(\.cold)? $(name middle)\.cold $(name outermost) $(name main)"
expect_true "$(grep -cE "$chain" stacks) > $(wc -l <stacks) / 2"
