#!/usr/bin/env bash
# labels: slow long
. "$(dirname "$0")/../lib/debug_info.sh"

cp "$here/debugged.cc" .

g++ -O2 -g debugged.cc -o whole
cp whole twin

in_core() {
    gdb -nx -batch -ex 'run crash' -ex 'generate-core-file core' "./$1" >/dev/null 2>&1
    gdb -nx -batch -ex bt "./$1" core 2>&1 | frames | uniq
}
in_core whole >expected
has "^shop::till::ring debugged.cc:$(line_of 'the crash')$" expected

# expect_carried_over: `program` has its debug information elsewhere, and the rewrite needs nothing from there.
expect_carried_over() {
    TRAINING=1 graft optimize program -o optimized -- ./program >/dev/null
    rm -rf program.debug by-id
    in_core optimized | diff expected -
    nm optimized | has ' t _ZN4shop4till4ringEiPVKi.cold$'
    gdb -nx -batch -ex 'ptype shop::till' -ex 'whatis pointer' optimized | has 'int \(\* ?volatile\)\(int\)'
}

objcopy --only-keep-debug --compress-debug-sections whole program.debug
objcopy --strip-all --add-gnu-debuglink=program.debug whole program
expect_carried_over
readelf -S -W optimized | has 'debug_info .* C '

dwz -m shared.debug -r whole twin
strip whole -o program
cp whole program.debug
objcopy --add-gnu-debuglink=program.debug program
expect_carried_over

g++ -O2 -g debugged.cc -o whole
file_by_build_id whole by-id
strip whole -o program
GRAFT_DEBUG_PATH=by-id expect_carried_over

# Link-time optimization leaves symbols in .debug_info, whose number means another section in the stripped file.
g++ -O2 -g -flto debugged.cc -o whole
objcopy --only-keep-debug whole program.debug
objcopy --strip-all --add-gnu-debuglink=program.debug whole program
nm whole | has ' debugged\.cc\.'
graft optimize program -o optimized --shuffle 1 >/dev/null
nm optimized | has ' t frame_dummy$'
nm optimized | not grep ' debugged\.cc\.'

# gdb trusts an index to list all units.
g++ -O2 -g debugged.cc -o program
gdb-add-index program
expect_carried_over

g++ -O2 -g -gz=zlib-gnu debugged.cc -o program
graft optimize program -o optimized --shuffle 1 2>&1 | has 'the copies get no debug information: its'
./optimized >/dev/null
