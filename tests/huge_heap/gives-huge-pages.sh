#!/usr/bin/env bash
# The heap, large blocks and the program's own arenas get huge pages, however the file is linked.
. "$(dirname "$0")/../lib/huge_heap.sh"

for flags in '-pie' '-fno-pie -no-pie' '-Wl,-z,now -fno-plt' '-fuse-ld=mold -fcf-protection'; do
    read -ra flags <<<"$flags"
    build_uses "${flags[@]}"
    for use in heap block arenas; do
        expect_not_huge ./plain $use
        expect_huge ./huge $use
        expect_true "$(resident ./huge $use) <= 1.1 * $(resident ./plain $use)"
    done
done

graft optimize plain -o both --shuffle 1 --huge-heap --huge-pages >/dev/null
strip both
expect_huge ./both heap
