#!/usr/bin/env bash
. "$(dirname "$0")/../lib/tracing.sh"
. "$tests/lib/users.sh"
need_private_mounts

build_traced gcc "$here/many_threads.c"
mkdir graft.data
mount -t tmpfs -o size=1m none graft.data
trap 'umount -l graft.data; clean_up' EXIT

./traced 1 1 200000 2>err
expect_equal "$(wc -l <err)" 1
has 'no space left; the program runs on' err
report_holds 'calls_of("work") > 40000 and (2 * calls_of("work") + .lost - 400000 | fabs) < 10'
graft report | has '^[0-9]+ lost'
graft export --to chrome -o trace.json 2>&1 | has 'lacks [0-9]+ records'
lost=$(jq .lost report.json)

not dd if=/dev/zero of=graft.data/filler bs=4k status=none
./traced 1 4 10 2>err
expect_equal "$(wc -l <err)" 1
report_holds ".lost > $lost"

rm graft.data/*
(ulimit -f 200 && ./traced 1 4 50000 2>err)
expect_equal "$(wc -l <err)" 1
report_holds '(2 * calls_of("work") + .lost - 400000 | fabs) < 30'
