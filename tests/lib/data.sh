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

# expect_as_dhat SOURCE-PATTERN COUNT: compares data.json with dhat.json. At least that many sites must be in the
# sources that match, and each one's bytes read and written must be within 1% of DHAT's.
expect_as_dhat() {
    local site read their_read written their_written
    "$tests/lib/compare_dhat.py" dhat.json data.json "$1" >sites
    expect_true "$(wc -l <sites) >= $2"
    while read -r site read their_read written their_written; do
        echo "$site"
        expect_near "$read" "$their_read" 1
        expect_near "$written" "$their_written" 1
    done <sites
}
