#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

for flag in -pie -static; do
    gcc -O2 -s $flag "$programs/call_chain.c" -o original
    graft optimize original -o optimized -- ./original
    graft instrument counts original -o counting
    llvm-objcopy --strip-sections optimized bare
    for file in optimized counting bare; do
        refusal="$file: was already rewritten by Graft; start again from the original"
        expect_error 1 "$refusal" graft optimize $file -o out --shuffle 1
        expect_error 1 "$refusal" graft instrument counts $file -o out
        expect_error 125 "$refusal" graft record counts -- ./$file
    done
    not test -e out
done
