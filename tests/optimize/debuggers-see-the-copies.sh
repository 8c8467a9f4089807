#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

# The part of a list of names that belongs to the program, on one line.
own_frames() { grep -E "^($(tr ' ' '|' <<<"$chain"))(\.cold)?$" | sed 's/\.cold$//' | paste -sd ' '; }

# in_gdb FILE COMMAND: the stack where the command stops the program.
in_gdb() {
    gdb -nx -batch -ex 'set backtrace past-main' -ex "$2" -ex 'run spin' -ex bt "$1" | grep '^#' >frames
    sed -E 's/.* in ([^ []+).*/\1/' frames | own_frames
}

in_backtrace() {
    "./$1" addresses | sed -n '/^0x/!q;p' >walk
    addr2line -f -e "$1" <walk | own_frames
}

expect_in_copies() {
    local start address
    start=$(objdump -h "$1" | awk '$2 == ".graft.text" { print $4 }')
    for address in "${@:2}"; do
        ((address >= 16#$start)) || fail "$address is in the old code"
    done
}

for flag in -no-pie -static; do
    gcc -O2 $flag "$programs/call_chain.c" -o subject
    strip subject -o stripped
    spins="*(long *)$(address_of spins)"
    for input in subject stripped; do
        chain="innermost middle outermost main"
        [[ $input == subject ]] || chain=$(for name in $chain; do address_of "$name"; done | sed s/0x/sub_/ | xargs)
        fast_graft optimize $input -o optimized --disable-pass cold-trimming -- ./$input train # it needs cold parts
        fast_graft instrument counts $input -o counting
        copies_in optimized | has "^$(cut -d ' ' -f 2 <<<"$chain")\.cold$"
        for file in optimized counting; do
            expect_equal "$(in_backtrace $file)" "$chain"
            mapfile -t -n 4 innermost_frames <walk
            expect_in_copies $file "${innermost_frames[@]}"
            expect_equal "$(in_gdb $file "watch $spins if $spins % 2")" "$chain"
            tail -n 1 frames | has ' (_start|sub_[0-9a-f]+) '
            expect_equal "$(in_gdb $file "break ${chain%% *}")" "$chain"
        done
    done
done
