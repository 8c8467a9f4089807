#!/usr/bin/env bash
. "$(dirname "$0")/../lib/tracing.sh"

for build_flags in gcc 'gcc -static' musl-gcc; do
    read -ra command <<<"$build_flags"
    build_traced "${command[@]}" "$here/many_threads.c"
    trace 2 4 30000 fork
    expect_counts work=480000 work_rounds=16 thread_main=8 main=1
    report_holds '[.groups[].functions[] | select(.name == "work").calls] == [range(16) | 30000]' --by thread
    # Two events a call, of 8 bytes each; the rest is bases, and buffers that are not full.
    expect_true "$(cat graft.data/*.calls | wc -c) < 480000 * 16 * 1.01 + 17 * 131072"
done
