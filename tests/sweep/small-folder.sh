#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

export TMPDIR=$scratch/temporary
mkdir folder faulty temporary
sweep() { "$root/scripts/sweep" folder >report; }

# A large function outweighs the PLT, which never moves.
echo 'int main(void) { __asm__(".rept 9000; inc %eax; .endr"); return __builtin_puts("ran"); }' >large.c
gcc large.c -o 'folder/a program'
gcc -shared -fPIC large.c -o folder/library.so
gcc -c large.c -o folder/object.o
ln folder/library.so folder/hard-link.so
ln -s library.so folder/soft-link.so
cp large.c folder

sweep
has '^x86-64 ELF files: 3$' report
has ' 1 +is an object file$' report
has ' [0-9]+ +is part of the PLT$' report
has '^Faults: none' report
has 'rewritten: 2 of 2, 100.00%' report
has 'bytes moved: 36[0-9]{3} of 36[0-9]{3}, 99\.' report
expect_equal "$(ls -A temporary)" ''

cat folder/library.so large.c >folder/refused
not sweep
has 'folder/refused: has data appended' report
has 'rewritten: 2 of 3, .*MISSED' report
rm folder/refused

echo 'void stays(void) { __asm__(".rept 900; inc %eax; .endr; ljmp *(%rdi)"); }' >stays.c
gcc -shared stays.c -o folder/stays.so
not sweep
has 'bytes moved: .*MISSED' report

# The same code is outside the target in a file that has an OCaml frame table.
echo 'long camlStays__frametable;' >>stays.c
gcc -shared stays.c -o folder/stays.so
sweep
has 'with the 1 files of OCaml code: .* 9[0-8]\.' report
rm folder/stays.so

# expect_fault PATTERN SCRIPT: the script runs behind each `graft optimize FILE -o OUT` that succeeds.
expect_fault() {
    printf '#!/bin/bash\n"%s" "$@" || exit\n[[ $%s != optimize ]] || { %s; }\n' "$build/graft" 1 "$2" >faulty/graft
    chmod +x faulty/graft
    GRAFT_BUILD=faulty not sweep
    has "folder/a program: $1" report
}

expect_fault 'Graft ends with status 139' "ulimit -c 0; kill -SEGV \$\$"
expect_fault "eu-elflint: .*version" "printf '\\7' | dd of=\"\$4\" bs=1 seek=20 conv=notrunc"
expect_fault 'ld.so --verify gives 1' "printf '\\1' | dd of=\"\$4\" bs=1 seek=16 conv=notrunc"
printf '#!/bin/sh\nexec sleep 100\n' >faulty/graft
GRAFT_BUILD=faulty GRAFT_SWEEP_SECONDS=0.1 not sweep
has 'folder/a program: Graft hangs' report
