#!/usr/bin/env bash
# Names that dwz has moved to a shared file are found there; a shared file of another build is not used.
. "$(dirname "$0")/../lib/debug_info.sh"

g++ -O2 -g "$sample" -o program
shrink() {
    cp "$1" one
    cp "$1" two
    dwz -m shared.debug "${@:2}" one two
    readelf -SW one | has 'gnu_debugaltlink|debug_sup'
}
shrink program --dwarf-5
expect_as_llvm one program
shrink program
expect_as_llvm one program
mv one first

g++ -O2 -g -Dsquare=another_name "$sample" -o other
shrink other
answers first >names
has inlined_calls.cc:9 names
rm shared.debug
answers first | diff - names

# As in a debug package that is unpacked in some folder.
shrink program -M /usr/lib/debug/.dwz/shared.debug
mkdir -p debug/.dwz
mv shared.debug debug/.dwz
GRAFT_DEBUG_PATH=debug expect_as_llvm one program
