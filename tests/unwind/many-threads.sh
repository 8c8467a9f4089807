#!/usr/bin/env bash
# Threads that all start on a cold cache get their own stacks.
. "$(dirname "$0")/../lib/libgraft.sh"

with_libgraft unwind_promises
./unwind_promises threads
