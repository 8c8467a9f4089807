#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

gcc -O2 "$programs/call_chain.c" -o original
graft optimize original -o sound --shuffle 1 >/dev/null

# edited OLD NEW: inspects a copy in which the one text has become the other, of the same length.
edited() {
    sed "s/$1/$2/" sound >edited
    not cmp -s sound edited
    graft inspect edited
}

expect_error 1 'edited: its note was written by a newer Graft' edited format=1 format=2
expect_error 1 'edited: the note on its origin is damaged' edited format=1 formal=1
expect_error 1 'edited: the note on its origin is damaged' edited 'original-sha256=.' original-sha256=x
edited option=--shuffle future=--shuffle | has '^options +none$'
edited '=optimize' '=\x1b[2Jmize' | has '^command +\\x1b\[2Jmize$'

graft optimize original -o fast --save-profile profile -- ./original >/dev/null
head -c -3 profile >short
expect_error 1 'short: is a saved profile that is damaged' graft inspect short
