#!/usr/bin/env bash
# What the C and C++ runtimes bring into a static link is internal, with their private helpers.
# labels: slow long
. "$(dirname "$0")/../lib/selection.sh"

is_selected() { jq -e --arg name "$1" 'any(.functions[]; .selected and (.name | test($name)))' inspected.json; }

for flag in -static -static-pie; do
    g++ -O2 $flag "$here/choices.cc" elsewhere.o -Wl,-u,printf,-u,__cxa_throw -o subject
    expect_selected "$large loop caller"
    is_selected '^main$'
    # Beside the program's own, only a few such as those of the start files are left.
    jq -e '[.functions[] | select(.selected and (.name | contains("pick") | not))] | length < 20' inspected.json
    for name in _int_malloc __cxa_throw _Unwind_RaiseException __vfprintf_internal; do
        expect_reason $name 'internal library.s, linked in'
    done
    expect_overruled "$large loop caller" --function-include --function-include _int_malloc
    not is_selected _int_malloc
    expect_selected "$large loop caller" --internal-function-include '^_int_malloc$'
    is_selected _int_malloc
    not is_selected _int_free
    expect_selected "$large loop caller" --internal-module-include subject
    is_selected _int_free
    expect_selected "$large loop caller" --internal-library-remove libstdc++
    is_selected '^__cxa_throw$'
    not is_selected _int_malloc
done

# A real library of the program's own keeps its functions, also those that only its tables name.
gcc -x c - -o subject -static -lsqlite3 -lm 2>/dev/null <<<'int sqlite3_open(); int main(void) { sqlite3_open(); }'
graft inspect subject --json >inspected.json
jq -e '[.functions[] | select(.name | test("^sqlite3|Func$"))] |
    length > 200 and all(.reason | contains("internal") | not)' inspected.json

g++ -O2 -static-libstdc++ "$here/choices.cc" elsewhere.o -Wl,-u,__cxa_throw -o subject
expect_selected "$large loop caller"
expect_reason __cxa_throw 'linked in'

# A file that shares the C library has only namesakes of its functions.
for flags in -pie '-shared -fPIC'; do
    # shellcheck disable=SC2086
    gcc -w -fno-builtin $flags -x c - -o namesakes <<<'
        static int index(void) { return 0; } int error(void) { return index(); } int main(void) { return error(); }'
    file=namesakes expect_selected "" --min-instructions 0
    is_selected '^error$'
    is_selected '^index$'
done
