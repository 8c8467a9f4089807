#!/usr/bin/env bash
# A walk gives backtrace's frames, keeps errno, allocates nothing and needs little stack.
. "$(dirname "$0")/../lib/libgraft.sh"

with_libgraft unwind_promises -Wl,-z,now
./unwind_promises no-traces
./unwind_promises stack-use
