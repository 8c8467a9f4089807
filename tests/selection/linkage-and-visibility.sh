#!/usr/bin/env bash
. "$(dirname "$0")/../lib/selection.sh"

# A linker makes hidden symbols local; lld keeps their visibility.
g++ -O2 -fuse-ld=lld "$here/choices.cc" elsewhere.o -o subject
expect_selected weak --linkage weak
expect_reason pick_global --linkage
expect_selected "local hidden internal" --linkage local
expect_selected "$(without local hidden internal) loop caller" --linkage global,weak
expect_selected "local hidden internal weak" --linkage local --linkage weak
expect_selected "" --linkage unknown,unique

for visibility in hidden protected internal; do
    expect_selected $visibility --visibility $visibility
done
expect_reason pick_global --visibility
expect_selected "$(without hidden protected internal) loop caller" --visibility default
expect_selected "" --visibility unknown

# No compiler makes a function unique, so its symbol is changed: the binding is in the fifth byte.
table=$(readelf -SW subject | sed -nE 's/.* \.symtab +SYMTAB +[0-9a-f]+ ([0-9a-f]+).*/\1/p')
number=$(readelf -sW subject | awk '$8 == "pick_global" { print $1 + 0 }')
printf '\xa2' | dd of=subject bs=1 seek=$((16#$table + 24 * number + 4)) conv=notrunc status=none
expect_selected global --linkage unique

strip subject
count_selected() { graft inspect subject --json "$@" | jq '[.functions[] | select(.selected)] | length'; }
expect_true "$(count_selected) > 9"
expect_equal "$(count_selected --linkage unknown --visibility unknown)" "$(count_selected)"
expect_equal "$(count_selected --linkage global,local,weak)" 0
