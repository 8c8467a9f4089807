#!/usr/bin/env bash
. "$(dirname "$0")/../lib/attaching.sh"

true &
wait $!
expect_error 125 'no such process; .pidof' graft record calls --pid $!

start_workers
expect_error 125 'has not loaded it' graft record calls --in libnone.so --pid "$subject"
expect_error 125 'none of its functions is selected' graft record calls --function-exclude . --pid "$subject"

strace -o /dev/null -qq -p "$subject" &
tracer=$!
wait_for is_traced "$subject"
expect_error 125 "process $tracer traces it; detach that first" graft record counts --pid "$subject"
kill "$tracer"
wait "$tracer" || true
tell work
end_subject

gcc -O2 "$programs/no_namespaces.c" -o filtered
start_workers ./filtered
expect_error 125 'seccomp filter.*record samples' graft record calls --pid "$subject"
end_subject
[[ ! -e graft.data ]]
