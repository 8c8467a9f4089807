#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case.sh"

compilers=(gcc) link_modes=(fixed shared) # each run of gdb is slow

# Prints each probe that fires in FOLDER/subject, with its argument.
fired_in() {
    local program=$1/subject
    [[ $mode == shared ]] && program=./launcher
    GRAFT_OUTPUT=$PWD/gdb.data gdb -nx -batch -ex "set environment LD_LIBRARY_PATH $1" -x "$scratch/probes.gdb" \
        --args "$program" run | grep '^fired'
}

{
    echo 'set breakpoint pending on'
    for probe in first loop cold; do
        # shellcheck disable=SC2016
        printf 'break -probe-stap subject:%s\ncommands\nprintf "fired %s %%d\\n", $_probe_arg0\ncontinue\nend\n' \
            $probe $probe
    done
    echo run
} >probes.gdb

check_input() {
    readelf -n "$1" | grep -A1 'Name: first' | has "Location: 0x0*$(address_of visit | cut -c3-),"
    [[ $symbols == stripped ]] || return 0
    fired_in . >fired
    expect_equal "$(wc -l <fired)" 8
}

check_rewritten() {
    expect_moved "$1" visit
    [[ $symbols == named ]] || fired_in "$2" | diff fired -
}

hard_case "$here/sdt_probes.c"
