#!/usr/bin/env bash
# Code with no unwind information is crossed by its frame pointer; with neither, the stack is marked as cut.
. "$(dirname "$0")/../lib/libgraft.sh"

plugin=(gcc -O2 -shared -fPIC -fno-asynchronous-unwind-tables "$programs/unwind_plugin.c")
"${plugin[@]}" -fno-omit-frame-pointer -o pointer.so
"${plugin[@]}" -fomit-frame-pointer -o neither.so
with_libgraft unwind_plugins
./unwind_plugins ./pointer.so | has ' whole guessed$'
./unwind_plugins ./neither.so | has ' cut read$'
