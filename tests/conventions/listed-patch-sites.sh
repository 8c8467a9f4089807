#!/usr/bin/env bash
# A program that patches the places which a section lists must then run those very places.
. "$(dirname "$0")/../lib/rewrites.sh"

cat >patcher.c <<'END'
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
extern char *__start___patchable_function_entries[], *__stop___patchable_function_entries[];
__attribute__((noipa, patchable_function_entry(6 + BEFORE, BEFORE))) int answer(void) { return 1; }
int main(int count, char **words)
{
    for (char **site = __start___patchable_function_entries; words[1][0] == 'r' && site < __stop___patchable_function_entries; site++) {
        mprotect((void *)((uintptr_t)*site & -4096), 8192, PROT_READ | PROT_WRITE | PROT_EXEC);
        memcpy(*site + BEFORE, "\xb8\x2a\0\0\0\xc3", 6); /* mov $42, %eax; ret */
    }
    printf("%d\n", answer());
}
END
for before in 0 3; do
    gcc -O2 -DBEFORE=$before patcher.c -o named
    expect_left_in_place named answer patched
    strip -o subject named
    expect_rewrites_alike ./subject
    has '^42$' expected
done

# XRay lists its places by offsets.
cat >sleds.c <<'END'
#include <stdio.h>
int __xray_set_handler(void (*)(int, int)) __asm__("__xray_set_handler"), __xray_patch(void);
static int seen;
static void see(int function, int kind) { seen += 1 + 100 * kind; }
__attribute__((xray_always_instrument, noinline)) void traced(void) { puts("inside"); fflush(stdout); }
int main(void) { __xray_set_handler(see); __xray_patch(); traced(); printf("%d\n", seen > 100); }
END
clang -O2 -fxray-instrument -c sleds.c
clang++ -fxray-instrument sleds.o -o subject
expect_left_in_place subject traced 'patched|listed'
expect_rewrites_alike ./subject
has '^1$' expected
