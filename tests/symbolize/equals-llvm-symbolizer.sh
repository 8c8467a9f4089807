#!/usr/bin/env bash
# Every kind of DWARF gives the frames that llvm-symbolizer finds.
. "$(dirname "$0")/../lib/debug_info.sh"

# build_sample OUT FLAG...
build_sample() {
    $compiler "${@:2}" -c "$sample" -o "$1.o"
    $compiler "${@:2}" -fuse-ld="$linker" "$1.o" -o "$1"
}

check() {
    echo "$compiler $*"
    build_sample program "$@"
    expect_as_llvm program
}

for tools in g++:bfd clang++:lld; do
    compiler=${tools%:*} linker=${tools#*:}
    for version in 4 5; do
        check -O2 -gdwarf-$version
        # LLVM 14 loses some inline frames in split DWARF, so it reads the same code with its DWARF in one piece.
        build_sample split -O2 -gdwarf-$version -gsplit-dwarf
        test -s split.dwo
        expect_as_llvm split program
    done
    check -O0 -g
    check -O2 -g -gdwarf64
    check -O2 -g -flto
done
