#!/usr/bin/env bash
# A stack with too little room is marked, and hits, misses, resets and cuts are counted.
. "$(dirname "$0")/../lib/libgraft.sh"

with_libgraft unwind_promises
./unwind_promises capacity
./unwind_promises statistics
./unwind_promises resets
