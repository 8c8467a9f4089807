#!/usr/bin/env bash
# A library with megabytes of relocated data takes far fewer page faults, and is relocated and bound as before.
. "$(dirname "$0")/../lib/harness.sh"

cat >table.c <<'END'
#include <stdio.h>
static const char own[] = "own";
const char *exported(void) { return "the library's"; }
#define WORDS(count) ".rept " #count "; .quad own_text + 1, 7, 0, 0, 0, 0, 0, 0; .endr;"
__asm__(".section .data.rel.ro, \"aw\"; .balign 8; table:" WORDS(131072) "last: .quad exported; .section .rodata;"
        "own_text: .asciz \"text\"; .text");
extern const struct { const char *text; long number, rest[6]; } table[] __attribute__((visibility("hidden")));
extern const char *(*const last)(void) __attribute__((visibility("hidden")));
__attribute__((constructor)) static void greet(void) { puts(own); }
void check(void)
{
    long sum = 0;
    for (int i = 0; i < 131072; i++)
        sum += table[i].number + *table[i].text;
    printf("%ld %s\n", sum, last());
}
END
cat >main.c <<'END'
#include <stdio.h>
#include <sys/resource.h>
void check(void);
const char *exported(void) { return "the program's"; }
int main(void)
{
    struct rusage usage;
    check();
    getrusage(RUSAGE_SELF, &usage);
    fprintf(stderr, "%ld\n", usage.ru_minflt);
}
END

mkdir with without changed
for linker in bfd lld mold; do
    gcc -O2 -shared -fPIC -fuse-ld=$linker table.c -o libtable.so
    gcc -O2 main.c -L. -ltable -o main
    export LD_LIBRARY_PATH=$PWD
    ./main >expected 2>/dev/null
    has "the program's" expected
    graft record counts --in libtable.so -- ./main &>/dev/null
    fast_graft optimize libtable.so -o with/libtable.so --profile graft.data >/dev/null
    fast_graft optimize libtable.so -o without/libtable.so --profile graft.data --disable-pass prefault >/dev/null
    strip with/libtable.so
    for side in with without; do
        LD_LIBRARY_PATH=$side strace -o $side.calls -e trace=madvise ./main 2>$side.faults | cmp expected -
    done
    has 'MADV_POPULATE_WRITE' with.calls
    not grep -q MADV without.calls
    if grep -qsE '\[(madvise|always)\]' /sys/kernel/mm/transparent_hugepage/enabled; then
        expect_true "$(<with.faults) < $(<without.faults) - 1000"
    fi

    expect_true "$(readelf -rW with/libtable.so | grep -c RELATIVE) < 100"
    for tool in eu-strip llvm-strip 'patchelf --set-rpath /a/long/path/that/needs/new/room'; do
        cp with/libtable.so changed/
        $tool changed/libtable.so
        LD_LIBRARY_PATH=changed ./main 2>/dev/null | cmp expected -
    done

    # Programs still link against it.
    gcc -O2 -fuse-ld=$linker main.c -Lwith -ltable -o relinked
    LD_LIBRARY_PATH=with ./relinked 2>/dev/null | cmp expected -
done

# In a sandbox, it makes no system call that the loader would not.
gcc -O2 -D_GNU_SOURCE -pthread "$tests/huge_heap/uses.c" -o uses
LD_LIBRARY_PATH=with ./uses sandbox exec /bin/sh -c 'LD_PRELOAD=libtable.so exec /bin/true' | has '^own$'
