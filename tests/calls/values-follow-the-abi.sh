#!/usr/bin/env bash
# `--values auto` finds each argument and result where DWARF and the ABI put it, and shows `?` in case of doubt.
. "$(dirname "$0")/../lib/values.sh"

for compiler in 'gcc -O0' 'gcc -O2' 'clang -O2'; do
    $compiler -g "$here/conventions.c" -o subject
    objcopy --only-keep-debug --compress-debug-sections subject subject.debug
    objcopy --strip-all --add-gnu-debuglink=subject.debug subject
    graft instrument calls subject -o traced --min-instructions 0 --values auto >/dev/null
    expect_equal "$(trace)" "$(./subject)"
    viewed_calls >calls
    expect_calls <<'CALLS'
integers(-1, -2, 4000000000, -4, -5, 18446744073709551615, 7, 1152921504606846976) = 1152921508606846972
reals(1, 2, 3, 4, 5, 6, 0.5, 0.25, 9.5, 10, 1.5) = 32.75
small(true, 'x', -1, "text", NULL) = true
structures({...}, 1, {...}, {...}, 2.5, {...}, {...}, 3, {...}, 4, 5) = 5.5
hidden_result(11, "twelve") = {...}
paired_result(13) = {...}
extended(1, ?, 3, 4) = ?
variadic("a", ...) = 97
outer(100) {
} outer = 101
leaf(51) = 51
CALLS
    has '^after_vector\(\?, [6?]\) = 8$' calls
    has '^windows\((21, 22, 23, 24|\?, \?, \?, \?)\) = \?$' calls
    if [ "$compiler" = 'gcc -O0' ]; then
        grep -qFx 'reshaped(77, ADDRESS, 31) = 4242' calls
    else
        has '^reshaped[.a-z0-9]*\(\?, (\?|ADDRESS), 31\) = \?$' calls
        grep -qFx 'jumper(50)' calls # it ends by a tail call, and so has no result of its own
    fi
done

for compiler in 'g++ -O0' 'clang++ -O2'; do
    $compiler -g -std=c++17 "$here/passed_objects.cc" -o subject
    graft instrument calls subject -o traced --min-instructions 0 --values auto >/dev/null
    expect_equal "$(trace)" "$(./subject)"
    viewed_calls >calls
    expect_calls <<'CALLS'
Counter::Counter(ADDRESS, 5)
Counter::add(ADDRESS, 2, ADDRESS) = 7
objects({...}, 1, {...}, 2, {...}, 3) = 56
make_owner(9) = {...}
long sum<int, long>(1, 2) = 3
CALLS
done
