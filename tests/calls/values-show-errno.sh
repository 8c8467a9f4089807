#!/usr/bin/env bash
# errno is found in each C library, and shown only where it applies. The C library's functions have their prototypes.
. "$(dirname "$0")/../lib/values.sh"

for compiler in gcc musl-gcc 'gcc -static' 'musl-gcc -static'; do
    $compiler -O0 -fno-builtin -pthread "$here/failures.c" -o subject
    functions='^(fail_with|open|fopen|strchr|read|write|mmap|printf)$'
    graft instrument calls subject -o traced --values auto --values '^fail_with(int)=int' \
        --function-restrict "$functions" --internal-function-include "$functions" >/dev/null 2>&1
    expect_equal "$(trace | cat -v)" "$(./subject | cat -v)"
    viewed_calls >calls
    expect_calls <<'CALLS'
fail_with(1) = -1 EPERM
fail_with(0) = -1
fail_with(30) = -1 EROFS
CALLS
    [[ $compiler == 'gcc -static' ]] || continue
    has '\("/no/such/file", 0\) = -1 ENOENT$' calls
    has '\("/no/such/folder/file", 65, 0640\) = -1 ENOENT$' calls
    has 'read\(77, ADDRESS, 4\) = -1 EBADF$' calls
    has 'mmap.*\(NULL, 0, 0x1, 0x22, -1, 0\) = 0xffffffffffffffff EINVAL$' calls
    grep -qF 'write(1, "ab\x00c", 4) = 4' calls
    grep -qF '%zu\n", 9, "all", "abc", 2, "xy", 1.5, '"'c'"', 0xff, 16)' calls
done
