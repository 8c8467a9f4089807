#!/usr/bin/env bash
# Imports get their prototypes from the built-in table, from the user, or from the DWARF of their library.
. "$(dirname "$0")/../lib/values.sh"

for compiler in gcc musl-gcc; do
    $compiler -O0 -fno-builtin -pthread "$here/failures.c" -o subject
    graft instrument calls subject -o traced --imports --values auto --values '^read\>(hex)=long' \
        --values '^strchr\>(str)=ptr' >/dev/null
    expect_equal "$(trace | cat -v)" "$(./subject | cat -v)"
    viewed_calls >calls
    expect_calls <<'CALLS'
open("/no/such/file", 0) = -1 ENOENT
open("/no/such/folder/file", 65, 0640) = -1 ENOENT
fopen("/no/such/file", "r") = NULL ENOENT
strchr("not yet read") = NULL
read(0x4d) = -1 EBADF
mmap(NULL, 0, 0x1, 0x22, -1, 0) = 0xffffffffffffffff EINVAL
write(1, "ab\x00c", 4) = 4
printf("%d %s %.3s %.*s %5.1f %c %lx %zu\n", 9, "all", "abc", 2, "xy", 1.5, 'c', 0xff, 16) = 27
CALLS
    not grep fail_with calls
done

cat >library.c <<'C'
double scale(const char *unit, double amount, int factor) { return *unit ? amount * factor : 0; }
C
cat >user.c <<'C'
#include <unistd.h>
double scale(const char *, double, int);
__attribute__((noipa)) int by_tail_call(int descriptor) { return close(descriptor); }
int main(void) { return by_tail_call(99) + (scale("m", 1.5, 3) > 4); }
C
gcc -O2 -g -shared -fPIC library.c -o libscale.so
gcc -O2 user.c -L. -lscale -Wl,-rpath,"$PWD" -o user
objdump --disassemble=by_tail_call user | has 'jmp .*close'

# The import is one call, also if the function that it leads to is traced.
for selection in '' --min-instructions=0; do
    graft record calls --imports --values auto $selection -- ./user 2>/dev/null
    viewed_calls >calls
    expect_calls <<'CALLS'
scale("m", 1.5, 3) = 4.5
close(99) = -1 EBADF
CALLS
done

graft record calls --values 'by_tail_call(int)=int' -- ./user 2>/dev/null
viewed_calls | has '^by_tail_call\(99\) = -1 EBADF$'

# Without DWARF, only the register of the result is known.
gcc -O2 -shared -fPIC -xc - -o libanswer.so <<<'long answer(void) { return 0x42; }'
gcc -O2 -xc - -xnone ./libanswer.so -o asker <<<'long answer(void); int main(void) { return answer() != 0x42; }'
graft record calls --imports --values auto -- ./asker
viewed_calls | has '^answer\(\?\) = 0x42\?$'

# Some arguments are on the stack. The caller may be traced, and the callee too.
gcc -O2 -g -shared -fPIC "$here/imported.c" -o libimported.so
gcc -O2 -D_GNU_SOURCE "$here/importer.c" ./libimported.so -o importer
for selection in '' --module-restrict=importer --min-instructions=0; do
    graft record calls --imports --values auto $selection -- ./importer >/dev/null
    viewed_calls >calls
    expect_calls <<'CALLS'
many(2, 2, 3, 4, 5, 6, 7, 8, 1.5) = 131481483
by_tail_call(2) = 102
CALLS
    has '^from_pinned\(2\)' calls
done
