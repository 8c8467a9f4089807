# shellcheck shell=bash
# Checks the functions and source lines that tools find for an address. The first half compares `graft symbolize` with
# LLVM on $sample. The second compares what gdb and other tools see in debugging/debugged.cc before and after a rewrite;
# a test copies that file into its scratch folder first.
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

# shellcheck disable=SC2034
sample=$tests/symbolize/inlined_calls.cc

# list_addresses FILE: writes the address of each instruction in the sample's own functions to ./addresses.
list_addresses() {
    objdump -d --no-show-raw-insn "$1" |
        awk '/>:$/ { is_wanted = /<(main|_Z.*)>/ } is_wanted && /^ +[0-9a-f]+:/ && !/nop|xchg|int3/ { print "0x" $1 }' |
        tr -d : >addresses
    expect_true "$(wc -l <addresses) > 40"
}

# answers FILE: prints what Graft finds at ./addresses.
answers() { graft symbolize -e "$1" -afi <addresses; }

# expect_as_llvm FILE [ORIGINAL]: expects the functions, files and lines at each address to be those that LLVM finds in
# ORIGINAL.
expect_as_llvm() {
    list_addresses "${2:-$1}"
    graft symbolize -e "$1" -fi <addresses | sed 's/ (discriminator.*//; s/:?$/:0/' >ours
    llvm-symbolizer -e "${2:-$1}" --output-style=GNU --no-demangle <addresses | sed 's/ (discriminator.*//' >theirs
    diff ours theirs
    has 'square' ours
}

# file_by_build_id FILE FOLDER: puts the file's debug information into FOLDER, under its build ID.
file_by_build_id() {
    local path
    path=$2/$(build_id_path "$1")
    mkdir -p "$(dirname "$path")"
    objcopy --only-keep-debug "$1" "$path"
}

# line_of COMMENT: prints the number of the line in debugged.cc that ends with this comment.
line_of() { grep -n -m1 "// $1\$" debugged.cc | cut -d : -f 1; }

# rewrite FILE: writes `optimized`, `shuffled` and `counting`.
rewrite() {
    TRAINING=1 graft optimize "$1" -o optimized -- "./$1" >/dev/null
    graft optimize "$1" -o shuffled --shuffle 1 >/dev/null
    graft instrument counts "$1" -o counting >/dev/null
}

# Reduces gdb's backtraces on standard input to a function and a line for each stack frame.
frames() {
    sed -nE 's/^#[0-9]+ +(0x[0-9a-f]+ in )?([^ (]+).* at (.*\/)?(debugged.cc:[0-9]+)$/\2 \4/p'
}

# stops FILE PLACE...: sets a breakpoint at each place in turn, and prints the stack at the first stop and the number of
# stops. The program must exit normally each time.
stops() {
    local place commands=()
    for place in "${@:2}"; do
        commands+=(-ex delete -ex "break $place" -ex run -ex bt -ex "ignore \$bpnum 1000" -ex continue -ex 'info break')
    done
    gdb -nx -batch -iex 'set debuginfod enabled off' "${commands[@]}" "./$1" >log 2>&1
    expect_equal "$(grep -c 'exited normally' log)" $(($# - 1))
    not grep -iE 'warning.*(dwarf|debug_)|Dwarf Error' log
    # Where a function is inlined or starts with a probe, gdb shows its opening brace.
    frames <log | sed '/^shop::rounded /s/:17$/:18/; /^shop::till::ring /s/:23$/:25/'
    grep -o 'already hit [0-9]*' log
}

# calls_in FILE: prints the addresses of the file's calls of printf, puts and getenv.
calls_in() { objdump -d "$1" | awk '/(call|jmp) .*<(printf|puts|getenv)@/ && !/@plt>:/ { print $1 }' | tr -d : | sort; }

# Drops the suffixes that name the cold and warm parts of a function.
without_parts() { sed -E 's/ ?\(?(\.cold|\.warm)+\)?$//' | sort -u; }

# expect_same_lines ORIGINAL REWRITTEN TOOL...: expects the tool to find the same functions and lines for the copied
# calls as for the original ones.
expect_same_lines() {
    local start
    start=$(objdump -h "$2" | awk '$2 == ".graft.text" { print $4 }')
    calls_in "$2" | while read -r address; do ((16#$address < 16#$start)) || echo "0x$address"; done >new
    objdump -d -j .text "$1" | awk '/call .*<(printf|puts|getenv)@/ { print "0x" $1 }' | tr -d : >old
    expect_true "$(wc -l <new) >= 3"
    diff <("${@:3}" -e "$1" <old | without_parts) <("${@:3}" -e "$2" <new | without_parts)
}
