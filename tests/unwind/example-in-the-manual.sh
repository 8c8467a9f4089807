#!/usr/bin/env bash
# The malloc wrapper in the manual builds and runs as the manual says.
. "$(dirname "$0")/../lib/libgraft.sh"

block() { awk -v start='```'"$1" '/^```/ { is_inside = $0 == start; next } is_inside' "$root/docs/library.md"; }
block c >large.c
block sh >commands
cat >program.c <<'END'
#include <stdlib.h>
static void *volatile kept;
static inline __attribute__((always_inline)) void take(size_t size) { kept = malloc(size); }
int main(void) { take(100); take(3 << 20); }
END
gcc -O2 -g program.c -o program
cmake --install "$build" --prefix "$PWD/prefix" >/dev/null
folder=$(dirname "$(find "$PWD/prefix" -name graft.pc)")
PKG_CONFIG_PATH=$folder LD_LIBRARY_PATH=$folder/.. bash -e commands 2>stacks
expect_equal "$(grep bytes stacks)" '3145728 bytes'
xargs <stacks | has 'bytes malloc at [^ ]+ take at [^ ]*program.c:3 main at [^ ]*program.c:4 .* _start at'
