#!/usr/bin/env bash
# --imports sees the calls of a running process, through the PLT, the GOT or a register, and stacks still unwind.
. "$(dirname "$0")/../lib/attaching.sh"

for compiler in 'gcc -fplt' 'gcc -fno-plt' 'clang -fno-plt'; do
    $compiler -O2 -D_GNU_SOURCE "$here/attach_imports.c" -o importer
    objdump --disassemble=by_tail_call importer | has 'jmp .*getpgrp'
    start_subject ./importer
    attach calls --imports
    tell work
    tell work
    detach
    expect_restored "$subject"
    expect_paths '^get|qsort' <<'PATHS'
getegid 2
geteuid 2
getgid 2
getpgrp 10
getppid 10
getsid 6
getuid 4
qsort 2
qsort;backtrace 2
PATHS
    tell work
    attach counts # which imitates the crowded calls too
    tell work
    detach
    end_subject
done
objdump --disassemble=work importer | has 'mov .*getppid'
