# shellcheck shell=bash
# For the tests of --huge-heap, which run tests/huge_heap/uses.c.
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

grep -qsE '\[madvise\]' /sys/kernel/mm/transparent_hugepage/enabled ||
    skip 'only where huge pages are given on request does it show who asked for them'

# build_uses FLAG...: makes `plain`, and from that `huge`.
# shellcheck disable=SC2120 # most tests pass no flag
build_uses() {
    gcc -O2 -D_GNU_SOURCE -pthread "$@" "$here/uses.c" -o plain
    graft optimize plain -o huge --shuffle 1 --huge-heap >/dev/null
}

# Each runs a command that ends in uses.c, and prints megabytes.
resident() { "$@" | awk '{ print int($1 / 1024) }'; }
on_huge_pages() { "$@" | awk '{ print int($2 / 1024) }'; }

# expect_huge COMMAND...: most of the 64 megabytes that each use fills are on huge pages.
expect_huge() {
    local megabytes
    megabytes=$(on_huge_pages "$@")
    expect_true "$megabytes >= 40"
}

expect_not_huge() {
    local megabytes
    megabytes=$(on_huge_pages "$@")
    expect_equal "$megabytes" 0
}
