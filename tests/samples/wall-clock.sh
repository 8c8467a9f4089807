#!/usr/bin/env bash
# With --wall, running, waiting and runnable time are what the program measured of itself, and stay apart everywhere.
. "$(dirname "$0")/../lib/sampling.sh"

. "$tests/lib/users.sh"
cp "$build/graft" plain-graft
gcc -O2 -pthread "$programs/waiter.c" -o waiter

# expect_time NANOSECONDS WANTED: allows a tenth, and the time for which a busy machine may keep Graft from looking.
expect_time() { expect_true "$1 > $2 * 0.9 - $slack && $1 < $2 * 1.1 + $slack"; }

for launcher in "${launchers[@]}"; do
    as_user "$launcher" ./plain-graft record samples --wall -o rec -- ./waiter >measured
    read -r running waiting runnable <measured
    slack=$((10000000 + runnable / 2))
    fast_graft report rec --json >report.json
    expect_time "$(jq .running_ns report.json)" "$running"
    expect_time "$(jq '.functions[] | select(.name == "rest").waiting_ns' report.json)" 400000000
    expect_time "$(jq '.functions[] | select(.name == "main") | .waiting_ns + .runnable_ns' report.json)" $((waiting + runnable))
    jq -e '.functions[] | select(.name == "rest") | .self_ns < 50e6' report.json
    jq -e '.waits[0].stack | index("rest") and last == "_start"' report.json
done

graft export rec --to folded -o folded
expect_equal "$(samples ';\[waiting\] ')000000" "$(jq .waiting_ns report.json)"
expect_true "$(samples '^_start;.*;main;rest;.*;\[waiting\] ') > 0"
graft report rec --tree >tree
has ' running +waiting +runnable ' tree
has '^Threads ran for .*, waited for ' tree
has 'usleep < rest < main' tree
expect_equal "$(graft report rec --depth 1 --json | jq .waiting_ns)" "$(jq .waiting_ns report.json)"

graft export rec --to pprof -o profile
HOME=$PWD go tool pprof -symbolize=none -top -unit=ms -sample_index=waiting profile |
    has "of $(jq '.waiting_ns / 1e6' report.json)ms total"

expect_error 2 'samples' graft record calls --wall -- ./waiter
