#!/usr/bin/env bash
# labels: real long
. "$(dirname "$0")/../lib/real_suite.sh"

g++ -g -O0 -std=c++17 -pthread "$here/library_tour.cc" -o tour

# gdb reports each wrong command by throwing through its own code. Addresses vary where it cannot switch ASLR off.
workload() {
    "$subjects/gdb" -nx -batch --data-directory=/usr/share/gdb -iex 'set debuginfod enabled off' \
        -ex 'break count_words' -ex 'catch throw' -ex "run <$here/session.bash >/dev/null" -ex backtrace \
        -ex 'print text.size()' -ex 'print missing' -ex 'print 1 / 0' -ex 'ptype struct tm' -ex next -ex finish \
        -ex continue -ex backtrace -ex 'python print("frame", gdb.selected_frame().name())' \
        -ex 'disassemble main' -ex kill ../tour 2>&1 | sed -E 's/0x[0-9a-f]{8,}/ADDRESS/g; s/process [0-9]+/process/'
}

check_results() {
    has 'No symbol "missing"' "$1"
    has '^#[0-9]+ .*throw_from_the_library' "$1"
    has '^frame __cxa_throw' "$1"
}

real_suite "$(command -v gdb)"
