#!/usr/bin/env bash
# A library asks for huge pages too, whether it is linked or opened later, and may be closed again.
. "$(dirname "$0")/../lib/huge_heap.sh"

gcc -O2 -D_GNU_SOURCE -DLIBRARY -shared -fPIC -Wl,--hash-style=sysv "$here/uses.c" -o plain.so
graft optimize plain.so -o libuses.so --shuffle 1 --huge-heap >/dev/null
gcc -x c - -L. -luses -Wl,-rpath,"$PWD" -o linking <<<'int use(char **); int main(int n, char **v) { return use(v + 1); }'
gcc -x c - -o opening <<'END'
#include <dlfcn.h>
#include <stdlib.h>
int main(int count, char **words)
{
    void *library = dlopen("./libuses.so", RTLD_LAZY);
    ((int (*)(char **))dlsym(library, "use"))(words + 1);
    return dlclose(library) || dlerror() || !malloc(1 << 24);
}
END
for use in heap arenas; do
    expect_huge ./linking $use
    expect_huge ./opening $use
done
