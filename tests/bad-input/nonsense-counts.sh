#!/usr/bin/env bash
. "$(dirname "$0")/../lib/refusals.sh"

# Any bytes are valid counts, so damage there cannot be seen. It may cost speed, but never correctness.
cp /usr/bin/gzip .
graft record counts -o nonsense -- ./gzip -c program >expected
counter_file=$(echo nonsense/*.slot)
header_size=4096
for seed in 1 2 3; do
    perl -e 'srand $ARGV[0]; print pack "Q", int(rand 2**32) << int rand 33 for 1 .. $ARGV[1] / 8' \
        "$seed" $(($(stat -c %s "$counter_file") - header_size)) |
        dd of="$counter_file" bs="$header_size" seek=1 conv=notrunc status=none
    graft report nonsense --json --blocks | jq -e '.functions | length > 0'
    graft optimize gzip -o optimized --profile nonsense
    ./optimized -c program | cmp - expected
done
