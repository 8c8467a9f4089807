#!/usr/bin/env bash
. "$(dirname "$0")/../lib/attaching.sh"

g++ -O2 -pthread -c "$here/attach_unwinding.cc" -o unwinding.o
g++ -pthread unwinding.o -o dynamic
g++ -pthread -static-libgcc -static-libstdc++ unwinding.o -o own-unwinder
g++ -pthread -static unwinding.o -o static
attaching_graft=("$build/graft")

# check PROGRAM WAYS KIND [OPTION...]: each way out of frames entered before the attach, entered and left during it,
# and left after it.
check() {
    start_subject "./$1"
    for way in $2; do
        tell "$way"
        attach "${@:3}" --min-instructions 0
        tell leave
        tell "$way"
        tell leave
        tell "$way"
        detach
        tell leave
        expect_equal "$* $way $(figure graft.data afterwards calls)" "$* $way 2"
        expect_equal $(($(figure graft.data descend calls) + $(figure graft.data descend_plainly calls))) 10
    done
    expect_restored "$subject"
    end_subject
}

check dynamic "throw cancel longjmp" calls
check dynamic "throw cancel longjmp" counts
check own-unwinder throw calls
# Here the unwinder itself is traced.
check static throw counts
check static cancel calls --internal-function-include .
