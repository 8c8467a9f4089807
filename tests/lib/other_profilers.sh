# shellcheck shell=bash
# Runs other profilers. perf and BOLT write profiles that Graft reads, and callgrind gives an independent count of
# instructions to hold Graft's figures against.
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

export HOME=$scratch # perf keeps copies of files there
PATH=$PATH:$(dirname "$(printf '%s\n' /usr/lib/llvm-*/bin/llvm-bolt | sort -V | tail -n 1)")

# build_subject FLAG...: builds programs/branching.c as ./subject. It gets two local functions of one name, which BOLT
# has to number.
build_subject() {
    gcc -O2 -c -DSECOND_FILE "$programs/branching.c" -o second.o "$@"
    gcc -O2 "$programs/branching.c" second.o -o subject "$@"
}

# sample FILE OPTION... -- COMMAND...: samples the command with perf, into FILE.
sample() {
    perf record -q -e cpu-clock:u -F 5000 -o "$@" >/dev/null
}

# edges_in FDATA: prints the edges that start in the subject's own functions, each with the sum of its counts.
edges_in() {
    awk '$2 ~ /^(classify|dispatch|on_|twin)/ { sums[$2 " " $3 " " $5 " " $6] += $8 }
         END { for (edge in sums) if (sums[edge]) print edge, sums[edge] }' "$1" | sort
}

# counts_as_fdata ROUNDS: writes exact.data and exact.fdata.
counts_as_fdata() {
    graft record counts -o exact.data --in ./subject -- ./subject "$1" >/dev/null
    graft export exact.data --to fdata -o exact.fdata
}

# taken_after FILE PROFILE: optimizes FILE into ./fast, and prints Graft's forecast of taken branches per 1,000
# instructions.
taken_after() {
    graft optimize "$1" -o fast --profile "$2" --json | jq '1000 * .taken_branches_after / .instructions'
}

# expect_same_run FILE: expects the file to print what ./subject prints.
expect_same_run() {
    expect_equal "$("./$1" 5000)" "$(./subject 5000)"
}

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

# sum_in_section FILE SECTION COUNTS: adds up the output of instruction_counts for the addresses in one section.
sum_in_section() {
    local size start
    read -r size start < <(objdump -h "$1" | awk -v name="$2" '$2 == name { print $3, $4 }')
    START=$((16#$start)) SIZE=$((16#$size)) perl -ane '
        $offset = hex($F[0]) - $ENV{START};
        $sum += $F[1] if $offset >= 0 && $offset < $ENV{SIZE};
        END { print $sum + 0 }' "$3"
}
