#!/usr/bin/env bash
# A handler that interrupts a probe, and calls the same function, leaves each call its own values.
. "$(dirname "$0")/../lib/values.sh"

gcc -O2 -pthread "$here/odd_strings.c" -o subject
graft instrument calls subject -o traced --values '^show\>(int,str)=int' >/dev/null
made=$(trace interrupted)
graft view | awk -v made="$made" '
    match($0, / show\(-?[0-9]+/) {
        number = substr($0, RSTART + 6, RLENGTH - 6)
        wrong += !index($0, "(" number ", \"the number is " number ", and it is " number "\")")
        calls++
        if (/\{$/) open[++depth] = number
        else wrong += $NF != number
    }
    /\} show( |$)/ { wrong += $NF != open[depth--] }
    END { exit wrong || calls != made }'
