# shellcheck shell=bash
# Compares `graft symbolize` with its peers.
: "${programs:?source harness.sh first}"

# shellcheck disable=SC2034
sample=$tests/symbolize/inlined_calls.cc

# list_addresses FILE: of each instruction in the sample's own functions, into ./addresses.
list_addresses() {
    objdump -d --no-show-raw-insn "$1" |
        awk '/>:$/ { is_wanted = /<(main|_Z.*)>/ } is_wanted && /^ +[0-9a-f]+:/ && !/nop|xchg|int3/ { print "0x" $1 }' |
        tr -d : >addresses
    expect_true "$(wc -l <addresses) > 40"
}

answers() { graft symbolize -e "$1" -afi <addresses; }

# expect_as_llvm FILE [ORIGINAL]: functions, files and lines at each address are those that LLVM finds in ORIGINAL.
expect_as_llvm() {
    list_addresses "${2:-$1}"
    graft symbolize -e "$1" -fi <addresses | sed 's/ (discriminator.*//; s/:?$/:0/' >ours
    llvm-symbolizer -e "${2:-$1}" --output-style=GNU --no-demangle <addresses | sed 's/ (discriminator.*//' >theirs
    diff ours theirs
    has 'square' ours
}

build_id_path() {
    readelf -n "$1" | awk '/Build ID/ { print ".build-id/" substr($3, 1, 2) "/" substr($3, 3) ".debug" }'
}

# file_by_build_id FILE FOLDER
file_by_build_id() {
    local path
    path=$2/$(build_id_path "$1")
    mkdir -p "$(dirname "$path")"
    objcopy --only-keep-debug "$1" "$path"
}
