#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

export GRAFT_CACHE_MIB=0 # a stand-in from the cache is ready at once
on_terminal() { SHELL=/bin/sh script -qec "$build/graft-sanitized $*" /dev/null </dev/null; }

gcc -O2 "$programs/endings.c" -o subject
for command in 'optimize subject -o out -- ./subject return 1' 'instrument counts subject -o out' \
    'record counts -- ./subject return 1' 'compare subject subject --pairs 2 -- ./subject return 1'; do
    read -ra words <<<"$command"
    graft "${words[@]}" >plain 2>err
    expect_equal "$(<err)" ""

    on_terminal "$command >results" >screen
    has '\[[#.]+\] ' screen
    has $'\r +\r$' screen # the bar is wiped at the end
    not grep -q $'\e' screen
    not grep -q $'\r' results

    on_terminal "$command 2>err" >screen
    expect_equal "$(<err)" ""
    not grep -qE '\[[#.]+\] ' screen
done
