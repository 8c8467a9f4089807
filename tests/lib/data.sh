# shellcheck shell=bash
# Helpers for the tests of `graft simulate --by data`.
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

# build_data_cases OUTPUT FLAG...: builds tests/memory/data_cases.c, with $CC if that is set.
build_data_cases() {
    "${CC:-gcc}" -g -D_GNU_SOURCE -fno-builtin -pthread "$tests/memory/data_cases.c" -o "$@"
}

# by_data RECORD-OPTION... -- COMMAND...: records the command, and leaves its output in `output` and the simulator's in
# data.json. Checks that the rows add up to the totals.
by_data() {
    fast_graft record memory "$@" >output
    graft simulate --by data --json >data.json
    for level in l1d ll dtlb; do
        expect_equal "$(jq "[.data[].${level}_misses] | add" data.json)" "$(jq ".$level.misses" data.json)"
    done
}

# of_row NAME FILTER: applies a jq filter to the first row of that name in data.json.
of_row() {
    jq -r --arg name "$1" "[.data[] | select(.name == \$name)][0] | $2" data.json
}

# expect_bytes NAME KIND READ WRITTEN
expect_bytes() {
    expect_equal "$1 $(of_row "$1" '"\(.kind) \(.bytes_read) \(.bytes_written)"')" "$*"
}
