#!/usr/bin/env bash
# labels: real long
# Free Pascal has its own code generator, links its library in, and writes no unwind tables.
. "$(dirname "$0")/../lib/toolchain.sh"

fpc -O2 -Xs- -FU. "$tours/tour.pas" -o"$subjects/subject" >log || fail "$(<log)"
check_files 'Free Pascal, with symbols' "$subjects/subject"
check_program 'Free Pascal, stripped'
