#!/usr/bin/env bash
# The hooks stay off under Valgrind, whose blocks lack the header that they would read.
. "$(dirname "$0")/../lib/huge_heap.sh"

gcc -x c - -o plain <<'END'
#include <stdlib.h>
int main(void) { free(malloc(8 << 20)); }
END
graft optimize plain -o huge --shuffle 1 --huge-heap >/dev/null
valgrind -q --error-exitcode=9 ./huge
