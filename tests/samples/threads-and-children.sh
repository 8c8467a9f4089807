#!/usr/bin/env bash
# Threads, forked children and programs that are started by exec are all sampled, under their names.
# labels: slow long
. "$(dirname "$0")/../lib/sampling.sh"

spinner -DHEAVY=successor -o second
for launcher in "${launchers[@]}"; do
    record "$launcher" -- ./spinner threads
    expect_share '^[^[]*;worker;descend;heavy;spin' 0.3 0.97
    expect_share 'main;light;spin' 0.03
    graft report rec --by thread | has 'thread [0-9]+ of process [0-9]+ \(worker\)'

    record "$launcher" -- ./spinner fork
    expect_share '^_start.*main;heavy;spin' 0.3 0.97
    expect_equal "$(graft report rec --by process | grep -cE 'process [0-9]+ \(spinner\)')" 2

    record "$launcher" -- sh -c './spinner exec ./second; true'
    expect_share '^_start.*main;successor;spin' 0.3 0.9
    graft report rec --by process | has 'process [0-9]+ \(second\)'
done
