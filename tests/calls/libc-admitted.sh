#!/usr/bin/env bash
. "$(dirname "$0")/../lib/tracing.sh"

gcc -O2 -pthread "$here/many_threads.c" -o subject
fast_graft record calls --min-instructions 0 --internal-module-include 'libc\.so|ld-linux' -- ./subject 2 3 100 fork
expect_counts work=1200 pthread_barrier_wait=6
call_paths | has '(^|;)main;[_a-z]*pthread_create[^;]* 6$'

gcc -O2 -pthread -static "$here/many_threads.c" -o subject
fast_graft record calls --min-instructions 0 --internal-module-include subject -- ./subject 2 3 100 fork
expect_counts work=1200 pthread_barrier_wait=6
report_holds '.threads == 13'
