#!/usr/bin/env bash
# A function that ends by a tail call into untraced code lasts until that returns, and no longer, whether its caller is
# traced or not.
. "$(dirname "$0")/../lib/tracing.sh"

# check CALLER: CALLER is "main;" or nothing.
check() {
    trace
    expect_paths 'traced_(inside|after)' <<PATHS
$1traced_after 8
$1traced_called_back;traced_inside 1
$1traced_chain;traced_inside 1
$1traced_conditional;traced_inside 1
$1traced_direct;traced_inside 1
$1traced_import;traced_inside 1
$1traced_pointer;traced_inside 1
$1traced_reached;traced_inside 1
$1traced_switch;traced_inside 1
PATHS
    not grep 'traced_comparison;' paths
    expect_true "$(figure graft.data traced_sleeper total_ns) >= 19000000"
    graft view | not grep -E '\((left|unfinished)\)'
}

for flag in -fplt -fno-plt; do
    clang -Os $flag "$here/untraced_tails.c" -o subject
    objdump --disassemble=traced_conditional subject | has 'jne .*<plain>'
    objdump --disassemble=traced_pointer subject | has 'jmp +\*'
    objdump --disassemble=traced_switch subject | has 'jmp +\*'
    objdump --disassemble=traced_import subject | has 'jmp .*qsort'
    objdump --disassemble=traced_comparison subject | has 'jmp .*strcmp'
    graft instrument calls subject -o traced --function-restrict '^(main$|traced_)' >/dev/null
    check 'main;'
done
graft instrument calls subject -o traced --function-restrict '^traced_' >/dev/null
check ''

# The caller is in another traced file than the function.
clang -Os -shared -fPIC -Dmain=unused "$here/untraced_tails.c" -o libtails.so
echo 'void traced_import(void), afterwards(void); int main(void) { traced_import(); afterwards(); }' >caller.c
gcc -O2 caller.c ./libtails.so -o caller
graft record calls --function-restrict '^(main|traced_import|traced_after)$' -- ./caller
expect_paths traced <<'PATHS'
main;traced_after 1
main;traced_import 1
PATHS
