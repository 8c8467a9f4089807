#!/usr/bin/env bash
# --values sees the arguments and results of a running process's own functions and of its imports.
. "$(dirname "$0")/../lib/attaching.sh"

gcc -O2 -g -D_GNU_SOURCE "$here/attach_imports.c" -o importer
start_subject ./importer
attach calls --imports --values auto --function-include '^measure$'
tell work
detach
expect_restored "$subject"
graft view >calls
has "getppid\(\) = $$\$" calls
has 'qsort\(0x[0-9a-f]+, 2, 4, 0x[0-9a-f]+\) \{$' calls
has '\} measure = 0$' calls

attach calls --imports --values auto --within '^getppid$' --max-size 1M
tell work
detach
expect_restored "$subject"
graft view >calls
has "getppid\(\) = $$\$" calls
not grep qsort calls
tell work
end_subject
