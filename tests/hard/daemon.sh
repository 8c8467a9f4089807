#!/usr/bin/env bash
. "$(dirname "$0")/../lib/users.sh"

gcc -O2 -D_GNU_SOURCE "$programs/daemon.c" -o subject
./subject "$PWD/original.pid" >expected
wait_for test -s original.pid
read -r pid expected_fate <original.pid
kill -KILL "$pid"
! is_root || expect_equal "$expected_fate" dropped

# The pipes close although the daemon lives on, and the recording can be read meanwhile.
check_daemon() {
    local pid fate
    "${@:2}" "$PWD/$1.pid" 2>&1 | diff expected -
    wait_for test -s "$1.pid"
    read -r pid fate <"$1.pid"
    expect_recorded "$1" work=1111
    kill -KILL "$pid"
    expect_equal "$fate" "$expected_fate"
    expect_recorded "$1" work=1111
}

graft instrument counts subject -o counting
check_daemon graft.data ./counting
check_daemon exact.data graft record counts --exact -o exact.data -- ./subject
