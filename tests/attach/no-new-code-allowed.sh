#!/usr/bin/env bash
# A process under MemoryDenyWriteExecute is refused with the cause, is left as it was, and the remedy works.
. "$(dirname "$0")/../lib/attaching.sh"

gcc -O2 "$here/deny_write_execute.c" -o denying
./denying true || skip "this kernel has no PR_SET_MDWE"

start_workers ./denying
tell work
before=$(maps_of "$subject")
expect_error 125 'MemoryDenyWriteExecute.*record samples' graft record counts --pid "$subject" --duration 0.1
expect_equal "$(maps_of "$subject")" "$before"
tell work
graft record samples --pid "$subject" --duration 0.1
end_subject

graft record counts --in gzip -- ./denying gzip -c denying >/dev/null
graft report | has gzip
