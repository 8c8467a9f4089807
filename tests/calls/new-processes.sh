#!/usr/bin/env bash
# fork, raw clone, clone, vfork, posix_spawn and exec, under `record`.
. "$(dirname "$0")/../lib/tracing.sh"

gcc -O2 -D_GNU_SOURCE "$programs/new_processes.c" -o subject
./subject run >expected
for libc in --min-instructions=0 '--internal-module-include=libc\.so'; do
    graft record calls --min-instructions 0 "$libc" -- ./subject run | diff expected -
    expect_counts work=1100000 by_fork=1 by_spawn=1 main=4
    report_holds '[.groups[].functions[] | select(.name == "work").calls] | sort == [range(5) | 100000] + [600000]' \
        --by process
done
