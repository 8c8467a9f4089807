#!/usr/bin/env bash
# Misses are split by field, for globals and for heap blocks whose type DWARF tells. The recording needs no binary for
# that. Stacks and thread-local variables have rows, and so have the sections of a stripped program.
. "$(dirname "$0")/../lib/data.sh"

# expect_fields ROW FIELD FIELD: the first field misses twice as often as the second.
expect_fields() {
    expect_equal "$(of_row "$1" '[.fields[].name] | join(" ")')" "$2 $3"
    expect_near "$(of_row "$1" '.fields[0].l1d_misses')" 4096 1
    expect_near "$(of_row "$1" '.fields[1].l1d_misses')" 2048 1
}

for compiler in "gcc -O2" "gcc -O0" "clang -O1 -w -fno-inline"; do
    read -r CC flags <<<"$compiler"
    # shellcheck disable=SC2086
    build_data_cases cases $flags
    strip cases -o stripped
    fast_graft record memory --in cases -- ./cases variables
    rm cases
    graft simulate --by data --json >data.json
    expect_fields table 'items[].key' 'items[].counts.hits'
    expect_fields typed_by_local key counts.hits
    expect_fields typed_by_global key counts.hits
    expect_bytes plain global 8192 4096
    expect_bytes own global 16384 8192
    expect_equal "$(jq '[.data[] | select(.kind == "stack" and .bytes_written >= 262144)] | length' data.json)" 2
done
graft simulate --by data >table.txt
has 'heap +typed_by_local \(data_cases.c:[0-9]+\)$' table.txt
has ' items\[\].key in table$' table.txt

by_data --in stripped -- ./stripped variables
expect_true "$(of_row .bss .l1d_misses) > 6000"
expect_equal "$(jq '[.data[] | select(.kind == "heap" and .l1d_misses > 6000).name[:4]] | join(" ")' data.json)" '"sub_ sub_"'

g++ -O2 -g -std=c++17 "$here/data_cases.cc" -o objects
by_data --in objects -- ./objects
for name in new array nothrow aligned large; do expect_bytes "by_$name" heap 0 8; done
expect_equal "$(of_row by_vector '"\(.type) \(.fields[0].name) \(.bytes_written)"')" "Particle mass 32768"

# A recording of version 1 has no such facts.
tar -xf "$tests/formats/version-1.tar.xz"
graft simulate --by data --json "$(find . -type d -name memory)" >data.json 2>warning
has 'older Graft' warning
expect_equal "$(jq '.data_is_complete, ([.data[].l1d_misses] | add) == .l1d.misses' data.json | xargs)" "false true"
