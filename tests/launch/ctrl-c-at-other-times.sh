#!/usr/bin/env bash
# Graft cleans up and dies of the signal, so that a calling script stops too.
. "$(dirname "$0")/../lib/users.sh"

# A shell cannot tell death by a signal from a status of 130.
ending_of() {
    perl -e '$SIG{INT} = "DEFAULT"; open STDERR, ">&STDOUT"; open STDOUT, ">", "/dev/null"; system @ARGV;
        print STDERR $? & 127 ? "signal " . ($? & 127) : "status " . ($? >> 8)' "$@"
}

# Interrupts the command before each file that it puts in place, in turn, until it gets through.
interrupt_everywhere() {
    local at ending
    for ((at = 1; ; at++)); do
        ending=$(INTERRUPT_AT=$at ending_of env LD_PRELOAD="$PWD/interrupt.so" "$build/graft" "$@")
        [[ $ending != "status 0" ]] || break
        expect_equal "$ending" "signal 2"
        expect_no_leftovers
        expect_equal "$(ls -A results) $(cat results/out)" "out before"
    done
    expect_true "$at > 1"
    rm -r results/*
    echo before >results/out
}

gcc -O2 -fPIC -shared "$here/interrupt_at_rename.c" -o interrupt.so
gcc -O2 "$programs/endings.c" -o subject
mkdir results
echo before >results/out
interrupt_everywhere optimize subject -o results/out -- ./subject return 1
interrupt_everywhere instrument counts subject -o results/out
interrupt_everywhere compare subject subject --pairs 1 -- ./subject return 1
interrupt_everywhere record counts -- ./subject return 1
interrupt_everywhere merge graft.data -o results/sum

# Asking the loader for the libraries is not the command yet.
# shellcheck disable=SC2016
printf '#!/bin/sh\nkill -INT $PPID\nexec sleep 60\n' >loader
chmod +x loader
gcc -O2 "$programs/endings.c" -Wl,--dynamic-linker="$PWD/loader" -o slow-to-list
expect_equal "$(ending_of ./graft record counts -o results/data -- ./slow-to-list return 1)" "signal 2"
expect_equal "$(ls -A results)" out
expect_no_leftovers
