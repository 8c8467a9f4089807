#!/usr/bin/env bash
. "$(dirname "$0")/../lib/tracing.sh"

for compiler in gcc musl-gcc; do
    build_traced $compiler "$here/many_threads.c"
    rm -rf graft.data
    strace -f -o system-calls -e trace=gettid ./traced 2 2 10000
    expect_counts work=40000
    expect_true "$(grep -c gettid system-calls) < 4000"
done
