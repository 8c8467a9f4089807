#!/usr/bin/env bash
. "$(dirname "$0")/../lib/tracing.sh"

gcc -O2 -D_GNU_SOURCE -no-pie "$tests/memory/chains.c" -o chains
graft instrument memory chains -o traced

# Blocks that have ended before a fault are all in the trace, whether or not the program survives it.
for case in load:1:139 divide:1:136 flush:1:139 privileged:1:139 walk:3:139; do
    IFS=: read -r name stores status <<<"$case"
    trace "$name" 10
    expect_equal "$name $(figure graft.data "$name" stores)" "$name $((3 * stores))"
    expect_status "$status" trace "$name" 10 fatal
    expect_equal "$name $(figure graft.data "$name" stores)" "$name $stores"
done

# A signal at any place leaves the function's records as they are without it.
records_of_walk() {
    fast_graft view | awk '$3 == "fetch" { is_inside = $6 ~ /^walk/ } is_inside && $3 ~ /fetch|load|store/ { print $3, $4 }' |
        grep -v ' 0x7f'
}
trace circle 10
records_of_walk >expected
expect_equal "$(wc -l <expected)" $((3 * (2 + 10 * 8)))
trace step 10
expect_true "$(total graft.data .signals) > 3 * 62"
records_of_walk | diff expected -

# A round logs one entry: of two values for the two blocks of `walk`, and of none for the three of `spin`.
for case in circle:20 spin:4; do
    trace "${case%:*}" 300000
    expect_near "$(cat graft.data/*.trace | wc -c)" $((3 * 300000 * ${case#*:})) 8
done
