#!/usr/bin/env bash
# munmap, mremap, mprotect, madvise and fork work on arenas as on any mapping, and threads get arenas of their own.
. "$(dirname "$0")/../lib/huge_heap.sh"

build_uses
./plain arenas calls overlays missing_pages >/dev/null
expect_huge ./huge arenas calls overlays missing_pages
expect_huge ./huge threads

# `new` still throws through its hook.
g++ -O2 -x c++ - -o throwing <<'END'
#include <new>
char *volatile kept;
int main(int count, char **) { try { kept = new char[(1L << 62) + count]; } catch (const std::bad_alloc &) { return 42; } }
END
graft optimize throwing -o huge-throwing --shuffle 1 --huge-heap >/dev/null
expect_status 42 ./huge-throwing

# A function's address stays the same in all files, and the GOT read-only.
gcc -O2 -fno-plt -Wl,-z,now -x c - -o comparing <<'END'
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
int main(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char *line = calloc(1, 256); fgets(line, 256, maps);) fputs(line, stdout);
    return dlsym(RTLD_DEFAULT, "malloc") != (void *)malloc;
}
END
graft optimize comparing -o huge-comparing --shuffle 1 --huge-heap >/dev/null
./comparing >before
./huge-comparing >after
expect_equal "$(grep -c 'rw-p.*comparing' after)" "$(grep -c 'rw-p.*comparing' before)"
