#!/usr/bin/env bash
# Random contexts and stacks end a walk, never the program.
. "$(dirname "$0")/../lib/libgraft.sh"

with_libgraft unwind_garbage
./unwind_garbage
