#!/usr/bin/env bash
# --imports sees the calls of a running process, through the PLT and through the GOT, and stacks still unwind.
. "$(dirname "$0")/../lib/attaching.sh"

for flag in -fplt -fno-plt; do
    compile importer "$here/attach_imports.c" $flag
    objdump --disassemble=by_tail_call importer | has 'jmp .*getpgrp'
    start_subject ./importer
    attach calls --imports
    tell work
    tell work
    detach
    expect_restored "$subject"
    expect_paths 'getp|qsort' <<'PATHS'
getpgrp 10
getppid 10
qsort 2
qsort;backtrace 2
PATHS
    tell work
    end_subject
done
