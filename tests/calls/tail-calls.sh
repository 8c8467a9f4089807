#!/usr/bin/env bash
# A tail call ends its caller's frame, so the callee appears beside it.
. "$(dirname "$0")/../lib/tracing.sh"

for flag in -fplt -fno-plt; do
    build_traced clang -Os $flag "$here/tail_calls.c"
    objdump --disassemble=conditional subject | has 'jne .*<first>'
    objdump --disassemble=indirect subject | has 'jmp +\*'
    objdump --disassemble=imported subject | has 'jmp .*getppid'
    trace run
    expect_paths 'main;' <<'PATHS'
main;afterwards 10
main;conditional 10
main;first 10
main;imported 10
main;indirect 10
main;second 5
PATHS
    graft view | not grep -F '(left)'
done
