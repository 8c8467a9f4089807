#!/usr/bin/env bash
. "$(dirname "$0")/../lib/users.sh"
need_private_mounts

run() { expect_equal "$(GRAFT_OUTPUT=disk/$1 ./counting return "$2" 2>err)" "done"; }

gcc -O2 "$programs/endings.c" -o subject
graft instrument counts subject -o counting
mkdir disk
mount -t tmpfs -o size=1m none disk
trap 'umount -l disk; clean_up' EXIT
run early 1
graft record counts -o disk/started --in subject -- true
not dd if=/dev/zero of=disk/filler bs=4k status=none

# A counter file that was reserved in time still takes counts.
run early 20
expect_recorded disk/early work=21

for folder in started new; do
    run $folder 300
    has 'no space left; the program runs on' err
done
expect_error 125 'No space left' graft record counts -o disk/other -- ./subject return 1

rm disk/filler
for folder in started new; do
    run $folder 4000
    expect_equal "$(graft report disk/$folder --json | jq .lost) $(figure disk/$folder work calls)" "1 4000"
done
