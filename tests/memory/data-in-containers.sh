#!/usr/bin/env bash
# What a C++ container allocates goes to the function that made it grow, whether the library's code was inlined or not.
. "$(dirname "$0")/../lib/data.sh"

# A vector doubles, so one of 1,024 points has had 2,047 in 11 blocks.
expected='by_element 4 4000
by_few 11 32752
by_inner 4 64000
by_many 13 131056
by_map 1000 48000
by_outer 3 56'

sites() {
    jq -r '.data[] | select(.name | startswith("by_")) | "\(.name) \(.blocks) \(.bytes_allocated)"' data.json | sort
}

g++ -std=c++17 -O0 "$here/containers.cc" -o containers
by_data --in containers -- ./containers
expect_equal "$(sites)" "$expected"

# A string grows in the library's own file.
g++ -std=c++17 -O2 -g "$here/containers.cc" -o containers
by_data --in containers --in "$(g++ -print-file-name=libstdc++.so.6)" -- ./containers
expect_equal "$(sites)" "$expected"$'\nby_string 1 1001'
expect_equal "$(of_row by_few '"\(.type) \(.site.line)"')" \
    "Point $(grep -m 1 -n push_back "$here/containers.cc" | cut -d : -f 1)"
