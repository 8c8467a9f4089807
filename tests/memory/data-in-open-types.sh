#!/usr/bin/env bash
# A structure with a flexible array, or the base of a larger class, is not taken for an array of its kind.
. "$(dirname "$0")/../lib/data.sh"

for compiler in g++ clang++; do
    $compiler -O0 -g "$here/open_types.cc" -o subject
    by_data --in subject -- ./subject
    expect_equal "$(jq -r '[.data[].fields[]? | select(.l1d_misses > 900).name] | sort | join(" ")' data.json)" \
        'items[].value text'
done
