#!/usr/bin/env bash
# --imports sees each call into another file, however the file was linked. The callee finds the stack, the arguments and
# the return address as they were.
. "$(dirname "$0")/../lib/tracing.sh"

gcc -O2 -shared -fPIC "$here/imported.c" -o libimported.so

# check CALLS_BY_POINTER FLAG...: a pointer leads through the PLT only in a program at a fixed address.
check() {
    gcc -O2 -D_GNU_SOURCE "${@:2}" "$here/importer.c" ./libimported.so -o subject
    graft instrument calls --imports subject -o traced >/dev/null
    expect_equal "$(trace)" "$(./subject)"
    expect_counts many=3 by_tail_call=3 by_pointer="$1" from_pinned=3 printf=4 stack_depth=1 _setjmp=1 longjmp=1 \
        getppid=1 vfork=1 _exit=1 waitpid=1 dlsym=2 exit=1 main=0
    call_paths | grep -v '^exit;' | not grep ';'
    expect_equal "$(graft view | grep -oE '\w+ \((left|unfinished)\)' | sort | xargs)" \
        "_exit (unfinished) exit (unfinished) longjmp (left)"
}

check 0 -Wl,-z,lazy
objdump --disassemble=tiny subject | has 'jmp .*by_tail_call@plt'
graft inspect subject | has 'pinned: calls into its own body'
report_holds '[.functions[] | select(.name == "many" or .name == "printf").module | sub(".*/"; "")] | sort ==
    ["libc.so.6", "libimported.so"]'
check 0 -fno-plt -Wl,-z,now
objdump --disassemble=main subject | has 'call +\*.*many'
check 3 -fno-pie -no-pie
check 0 -fcf-protection -Wl,-z,ibtplt
readelf -S subject | has '\.plt\.sec'
check 0 -fuse-ld=mold -Wl,-z,lazy
check 3 -fuse-ld=lld -fno-pie -no-pie

# clang keeps the addresses of imports in registers, and calls through those.
clang -O2 -fno-plt -xc - -o subject <<'C'
#include <unistd.h>
int main(int count, char **words)
{
    for (int i = 0; i < 4 * count; i++)
        getppid(), getpgrp(), getpgrp();
    return getpgrp() < 0;
}
C
objdump --disassemble=main subject | has 'call +\*%r'
graft record calls --imports -- ./subject
expect_counts getppid=4 getpgrp=9
