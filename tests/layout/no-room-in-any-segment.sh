#!/usr/bin/env bash
# Where every read-only segment is full, the program headers go behind the new data.
. "$(dirname "$0")/../lib/layout.sh"

for mode in pie shared; do
    link_code_first $mode -DCRAMPED
    loads original/subject | awk '$5 != "RW" { print $3 }' | not grep -v '000$'
    # The strip tools take out the padding that keeps the table in step. With an argument, the program asks only
    # the loader for it.
    arguments=() later_tools=()
    check_layout instrument counts
    expect_true "$(table_offset rewritten/subject) > $(stat -c %s original/subject)"
    arguments=(frames) later_tools=(strip eu-strip llvm-strip objcopy)
    loses_step=1 check_layout
done
