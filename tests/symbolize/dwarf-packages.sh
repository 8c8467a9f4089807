#!/usr/bin/env bash
# A .dwp package gives the answers of the .dwo files that it was made from, in GNU's form and in DWARF 5's.
. "$(dirname "$0")/../lib/debug_info.sh"

cat >other.cc <<<'static inline int twice(volatile int *n) { return *n * 2; }
int other_unit(volatile int *n) { *n = 5; return twice(n) + *n; }'
# LLVM 14's packer never ends on gcc's DWARF 5, and GNU's cannot read that version.
for way in 'g++ 4 dwp' 'clang++ 4 llvm-dwp' 'clang++ 5 llvm-dwp'; do
    read -r compiler version packer <<<"$way"
    rm -f program.dwp
    $compiler -O2 "-gdwarf-$version" -gsplit-dwarf -c other.cc "$sample"
    $compiler other.o inlined_calls.o -o program
    list_addresses program
    answers program >expected
    has twice expected
    has square expected
    $packer other.dwo inlined_calls.dwo -o package
    rm ./*.dwo
    not grep square <(answers program)

    cp package program.dwp
    answers program | diff - expected
done

objcopy --only-keep-debug program program.debug
objcopy --strip-all --add-gnu-debuglink=program.debug program
objcopy --compress-debug-sections=zlib program.dwp
answers program | diff - expected

# A damaged package leaves the lines, which the skeletons have.
head -c 2000 package >program.dwp
answers program | has 'inlined_calls.cc:[0-9]'
rm program.dwp
mkfifo program.dwp
answers program | has 'inlined_calls.cc:[0-9]'
