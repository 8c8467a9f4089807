#!/usr/bin/env bash
# A coroutine's stack can be walked, and is not believed to be there once it is unmapped.
. "$(dirname "$0")/../lib/libgraft.sh"

with_libgraft unwind_coroutines
./unwind_coroutines
