#!/usr/bin/env bash
# The trace ends where the program takes GS; what came before is kept, and the rest counts as lost.
. "$(dirname "$0")/../lib/tracing.sh"

ways=(generated)
if grep -qw fsgsbase /proc/cpuinfo; then ways+=(instructions); fi

# check WAY OPTION...
check() {
    expect_equal "$(./subject "$1")" "0 42 42"
    expect_equal "$(fast_graft record memory "${@:2}" -- ./subject "$1" 2>err)" "0 42 42"
    has 'uses the GS register.*runs on' err
    expect_equal "$(total graft.data .lost)" 1
    expect_true "$(figure graft.data work stores) >= 50000"
}

gcc -O2 -D_GNU_SOURCE -pthread "$here/own_gs_base.c" -o subject
for way in "${ways[@]}"; do
    check "$way" --in subject
done

# Here it is a probe in the C library that sees the system call, and it must retire those of the other files too.
check generated
