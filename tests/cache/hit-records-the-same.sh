#!/usr/bin/env bash
# A second recording comes from the cache, goes to its own folder, and has the same contents and warnings.
. "$(dirname "$0")/../lib/cache.sh"

build_counter 7
for kind in counts calls memory; do
    rules=(--in counter --function-restrict '^step$' --function-exclude absent)
    graft record $kind -o first "${rules[@]}" -- ./counter >first.out 2>&1
    before=$(entries)
    touch counter
    graft record $kind -o second "${rules[@]}" -- ./counter >second.out 2>&1
    expect_equal "$(entries)" "$before"
    cmp first.out second.out
    expect_equal "$(grep -c 'matches nothing' second.out)" 1
    for recording in first second; do
        graft report $recording --json | jq -c '[.functions[] | [.name, .calls, .instructions]], .lost' >$recording.json
    done
    has '"step"' second.json
    cmp first.json second.json
    rm -r first second
done
expect_equal "$(count_entries)" 3
expect_equal "$(stat -c %a "$cache" "$cache"/* | sort -u | xargs)" '600 700'
