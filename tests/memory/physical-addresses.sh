#!/usr/bin/env bash
. "$(dirname "$0")/../lib/tracing.sh"

gcc -O2 -D_GNU_SOURCE -pthread -static "$here/pages.c" -o pages

# keep_pages COMMAND...: writes what the kernel said as `view` would.
keep_pages() {
    "$@" >rows
    od -An -v -w24 -tu8 rows | xargs -n 300 printf '%d physical 0x%x 0x%x\n' >kernel
}

keep_pages ./pages cross
[[ $(<kernel) != *' 0x0'* ]] || skip "the kernel hides physical addresses from this user"

markers() {
    fast_graft view "$@" | awk '$3 == "physical" { print $2, $3, $4, $5 }'
}

# Each page that is used has had its marker in that thread.
expect_markers_come_first() {
    fast_graft view | awk '
        $3 == "physical" { is_known[$2, substr($4, 1, length($4) - 3)] = 1 }
        $3 ~ /^(fetch|load|store)$/ && !is_known[$2, substr($4, 1, length($4) - 3)] { print; exit 1 }'
}

for way in threads cross heap change; do
    keep_pages fast_graft record memory --physical -- ./pages $way
    markers >ours
    expect_true "$(grep -cvxFf ours kernel) <= $(wc -l <kernel) / 1000" # the kernel may move a page at any time
    not grep -E ' (0x0|unavailable)$' ours
    expect_markers_come_first
    expect_equal "$(sort ours | uniq -d)" ""
done
expect_equal "$(sort -u kernel | wc -l)" 3
grep -xFf kernel ours | cmp kernel -

keep_pages fast_graft record memory --physical --start-after 5000 -- ./pages cross
expect_equal "$(markers | grep -cxFf kernel)" 8

fast_graft instrument memory pages --physical -o alone
GRAFT_OUTPUT=alone.data keep_pages ./alone cross
expect_equal "$(markers alone.data | grep -cxFf kernel)" 8

# The second mapping of 256 lines hits in the first one's.
misses() {
    graft simulate --json --l1d 1M,16,64 "$@" | jq '.functions[] | select(.name == "read_lines").l1d_misses'
}
fast_graft record memory --physical -- ./pages twice
expect_equal "$(misses) $(misses --physical)" "512 256"

# What a crash cuts off was never looked up.
build_cases -static
expect_status 132 fast_graft record memory --physical -- ./cases crash 1000
markers | has unavailable
expect_markers_come_first

fast_graft record memory -- ./pages twice
expect_error 1 'no physical addresses; record it with --physical' graft simulate --physical
