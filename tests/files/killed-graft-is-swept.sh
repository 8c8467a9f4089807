#!/usr/bin/env bash
# The next Graft removes what a killed one has left, and nothing else.
. "$(dirname "$0")/../lib/users.sh"

gcc -O2 "$programs/endings.c" -o subject
mkdir out
count() { find "$1" -mindepth 1 -maxdepth 1 | wc -l; }

# The kill comes when the new file is complete, but has not got its name.
expect_status 137 strace -o trace -e inject=fchmod:signal=KILL "$build/graft" optimize subject --shuffle 1 -o out/new
expect_equal "$(count out)" 1
graft optimize subject --shuffle 1 -o out/other
expect_equal "$(ls -A out)" other

mkfifo started finish
./graft optimize subject -o out/live -- sh -c 'echo >started; timeout 60 cat finish; ./subject return 1' &
live=$!
cat started
# shellcheck disable=SC2016
expect_status 137 ./graft record counts --in subject -- sh -c 'exec kill -KILL $PPID'
mkdir "$TMPDIR/graft-source"
expect_equal "$(count "$TMPDIR")" 3

if is_root; then
    chmod 777 "$TMPDIR" "$TMPDIR"/*
    as_user ./graft inspect subject >/dev/null
    expect_equal "$(count "$TMPDIR")" 3
fi
graft inspect subject >/dev/null
expect_equal "$(count "$TMPDIR")" 2
: >finish
wait $live
expect_equal "$(ls -A "$TMPDIR")" graft-source
