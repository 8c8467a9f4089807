#!/usr/bin/env bash
# Without DWARF, symbols give the names, demangled for C++ and both of Rust's schemes.
. "$(dirname "$0")/../lib/debug_info.sh"

name_at() { graft symbolize -e "$1" -Cf "$(nm "${3:-$1}" | awk "/$2/ && !found++ { print \$1 }")" | paste -sd ' '; }

g++ -O2 "$sample" -o program
expect_equal "$(name_at program measure)" 'shapes::measure(int) ??:?'
expect_equal "$(name_at program local_helper)" 'local_helper(int) ??:?'
# _init has no size, and the PLT follows it.
expect_equal "$(name_at program ' _init$')" '_init ??:?'
expect_equal "$(graft symbolize -e program -f -j .plt 10 | paste -sd ' ')" '?? ??:0'
g++ -O2 -shared -fPIC "$sample" -o library.so
strip library.so -o stripped.so
expect_equal "$(name_at stripped.so measure library.so)" 'shapes::measure(int) ??:?'
expect_equal "$(name_at stripped.so local_helper library.so)" '?? ??:0'

objcopy --redefine-sym _ZL12local_helperi=_ZL12local_helperi@@VERSION_1 program
expect_equal "$(name_at program local_helper)" 'local_helper(int)@@VERSION_1 ??:?'

echo 'pub mod shapes { #[inline(never)] pub fn area(side: u32) -> u32 { side * side } }' >tiny.rs
for scheme in -Copt-level=1 -Csymbol-mangling-version=v0; do
    rustc -g "$scheme" --crate-type=lib --emit=obj -Coverflow-checks=off tiny.rs
    gcc -shared tiny.o -o rust.so
    name_at rust.so area | has '^tiny::shapes::area /.*/tiny.rs:1$'
done
