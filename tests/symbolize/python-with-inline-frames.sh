#!/usr/bin/env bash
# At 100,000 addresses of a program built with LTO, at least 99% of the answers are llvm-symbolizer's.
# labels: real long
. "$(dirname "$0")/../lib/debug_info.sh"

# Debian's python3.11, whose debug file is in python3.11-dbg.
program=/usr/bin/python3.11
objdump -d -j .text --no-show-raw-insn $program | awk '/^ +[0-9a-f]+:/ && !/nop|xchg/ { print "0x" $1 }' | tr -d : |
    shuf -n 100000 --random-source=$program >addresses

# One line for each address. LLVM names the outermost frame by its symbol, which may have a suffix such as .cold.
join_frames() {
    sed -E 's/ \(discriminator.*//; s/:\?$/:0/; s|.*/||; /:/!s/\..*//' | awk '{ printf /^0x/ ? "\n" : $0 " " }'
}
fast_graft symbolize -e $program -afi <addresses | join_frames >ours
llvm-symbolizer -e $program -a --output-style=GNU <addresses | join_frames >theirs
expect_true "$(awk 'NF > 2' ours | wc -l) > 30000"
differences=$(paste ours theirs | awk -F '\t' '$1 != $2' | tee different | wc -l)
echo "$differences differ; the first:"
head -n 5 different
expect_true "$differences < 1000"
