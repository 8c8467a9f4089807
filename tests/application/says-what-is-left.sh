#!/usr/bin/env bash
# Each sort of time that cannot be optimized gets its reason.
. "$(dirname "$0")/../lib/application.sh"

gcc -O2 "$here/generated_code.c" -o jit
build_worker() { gcc -O0 -DWORK=major_work "$here/work.c" "$here/launcher.c" -L. -lminor -Wl,-rpath,"$PWD" -o "$1"; }
build_worker worker
objcopy --add-section .note.bolt_info=/dev/null worker bolted
graft optimize worker -o rewritten --shuffle 1

bundle -- sh -c './launcher 30 0; ./jit; ./bolted 30 0; ./rewritten 30 0; cp worker made; ./made 30 0
    cp worker gone; ./gone 30 0; rm gone; dd if=/dev/urandom of=/dev/null bs=1M count=30'
expect_bundled libmajor.so
file_holds 'JIT code]' '.reason | test("run time")'
file_holds 'kernel]' '.share > 0.02'
file_holds /bolted '.reason | test("BOLT")'
file_holds /rewritten '.reason | test("already rewritten")'
file_holds /made '.reason | test("by the command")'
file_holds /gone '.reason | test("deleted")'

graft optimize bolted -o out -- ./bolted 0 0 2>&1 | has 'warning: bolted: was already laid out by BOLT'

# With nothing worth optimizing, the earlier bundle stays.
expect_status 1 bundle -- ./jit
has 'no file is worth optimizing' err
expect_bundled libmajor.so
