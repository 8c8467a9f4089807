#!/usr/bin/env bash
# With ld --rosegment, code follows the program headers, so their table cannot grow where it is.
. "$(dirname "$0")/../lib/layout.sh"

for mode in pie shared static-pie fixed static; do
    link_code_first $mode
    check_layout
    [[ $mode == @(fixed|static) ]] || readelf -SW rewritten/subject | has '\.graft\.headers'
done

link_code_first pie
check_layout instrument counts
expect_equal "$(figure rewritten.data count_frames calls)" 1
check_layout optimize --shuffle 1 --huge-pages
run_subject rewritten valgrind -q --tool=none | diff expected -
