#!/usr/bin/env bash
# A library that is opened with RTLD_DEEPBIND keeps the allocator that it is linked with, though libc's was loaded first.
. "$(dirname "$0")/../lib/huge_heap.sh"

gcc -shared -fPIC -x c - -o libown.so <<<'void *malloc(unsigned long size) { return "from its own allocator"; }'
gcc -shared -fPIC -x c - -L. -lown -Wl,-rpath,"$PWD" -o plain.so <<'END'
#include <stdio.h>
#include <stdlib.h>
void show(void) { puts(malloc(32)); }
END
gcc -x c - -o opening <<'END'
#include <dlfcn.h>
int main(int count, char **words) { ((void (*)(void))dlsym(dlopen(words[1], RTLD_LAZY | RTLD_DEEPBIND), "show"))(); }
END
graft optimize plain.so -o huge.so --shuffle 1 --huge-heap >/dev/null
./opening ./plain.so | has 'from its own allocator'
./opening ./huge.so | has 'from its own allocator'
