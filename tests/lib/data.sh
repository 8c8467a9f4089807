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

# check_allocators RECORD-OPTION... -- PROGRAM: records the case "allocators", and checks each of its sites.
check_allocators() {
    local name
    by_data "$@" allocators
    has reused output
    for name in malloc reuse large calloc reallocarray aligned_alloc memalign valloc posix_memalign mmap remapped \
        tail_call hidden_tail_call; do
        expect_bytes "by_$name" heap 8192 4096
    done
    expect_bytes by_resized heap $((8192 + 64)) $((4096 + 64))
    expect_true "$(of_row by_strdup .bytes_read) >= 32"
    expect_equal "$(of_row by_large '"\(.blocks) \(.bytes_allocated) \(.site.file):\(.site.line)"')" \
        "1 1048576 $tests/memory/data_cases.c:$(grep -n 'CASE(by_large' "$tests/memory/data_cases.c" | cut -d : -f 1)"
}

# Every third block is read half as much as the others, so a mix-up of their owners would show.
check_handover() {
    expect_bytes by_third heap $((1000 * 64)) $((1000 * 64))
    expect_bytes by_others heap $((2000 * 128)) $((2000 * 64))
}

check_phases() {
    local site
    for site in first_phase second_phase parent; do expect_bytes "by_$site" heap 8192 4096; done
}
