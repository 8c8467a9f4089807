# shellcheck shell=bash
# An independent count of instructions, to hold Graft's figures against.

# instruction_counts PROGRAM ARGUMENT...: runs it, and prints "0xADDRESS COUNT" for each instruction in the program's
# own file that ran. Its output goes to callgrind.stdout.
instruction_counts() {
    valgrind -v -v --log-file=callgrind.log --tool=callgrind --callgrind-out-file=callgrind.out --dump-instr=yes \
        --dump-line=no --compress-pos=no --compress-strings=no --skip-plt=no "$@" >callgrind.stdout
    # Callgrind gives addresses as in the file only for .text, so the others need the load address and the extent.
    local in_file in_memory start size
    read -r in_file in_memory < <(sed -nE 's/.*svma (0x[0-9a-f]+), avma (0x[0-9a-f]+).*/\1 \2/p;T;q' callgrind.log)
    read -r start size < <(readelf -lW "$1" | awk '$1 == "LOAD" { last = $3 " " $6 } END { print last }')
    PROGRAM=$(realpath "$1") BIAS=$((in_memory - in_file)) END=$((start + size)) perl -ne '
        $object = $1 if /^ob=(.*)/;
        <>, next if /^calls=/; # the next line holds the cost of the callee
        next unless /^(0x\w+) (\d+)/;
        $address = $object eq $ENV{PROGRAM} ? hex $1 : $object eq "???" ? hex($1) - $ENV{BIAS} : -1;
        $counts{$address} += $2 if $address >= 0 && $address < $ENV{END};
        END { printf "0x%x %d\n", $_, $counts{$_} for keys %counts }' callgrind.out
}

# sum_in_section FILE SECTION COUNTS
sum_in_section() {
    local size start
    read -r size start < <(objdump -h "$1" | awk -v name="$2" '$2 == name { print $3, $4 }')
    START=$((16#$start)) SIZE=$((16#$size)) perl -ane '
        $offset = hex($F[0]) - $ENV{START};
        $sum += $F[1] if $offset >= 0 && $offset < $ENV{SIZE};
        END { print $sum + 0 }' "$3"
}
