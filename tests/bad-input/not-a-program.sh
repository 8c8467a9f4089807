#!/usr/bin/env bash
. "$(dirname "$0")/../lib/refusals.sh"

gcc -c program.c
expect_file_refused program.o 'is an object file; link it'

gdb -nx -batch -ex starti -ex 'generate-core-file dump' ./program &>/dev/null
readelf -h dump | has 'Type: +CORE'
expect_file_refused dump 'is a core dump'

objcopy --only-keep-debug program program.debug
expect_file_refused program.debug 'holds only debug information'

graft optimize program -o rewritten --shuffle 1
expect_refusal 'rewritten: was already rewritten' graft optimize rewritten -o out/old -- touch out/trained
expect_refusal 'rewritten: was already rewritten' graft instrument counts rewritten -o out/old
expect_refusal 'rewritten: was already rewritten' graft inspect rewritten --json --tables
