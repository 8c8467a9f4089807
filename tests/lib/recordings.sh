# shellcheck shell=bash
# Looks at what a rewrite moved and counted. Functions are found by their addresses in a build with symbols, so the
# checks hold for a stripped copy too. That build is $named_build; by default, the matrix's.
: "${scratch:?source harness.sh or hard_case.sh first}"
named_build=$scratch/subject

# The matrix, with clang in one mode only: for constructs that the linker and the C library shape, not the compiler.
lean_hard_case() {
    local compilers=(gcc)
    hard_case "$@"
    # shellcheck disable=SC2034
    local compilers=(clang) link_modes=(pie)
    hard_case "$@"
}

# address_of FUNCTION...: one a line.
address_of() {
    nm -C "$named_build" | awk -v names="$*" '
        !/\[clone/ { sub(/\(.*/, "", $3); sub(/^0+/, "", $1); address[$3] = "0x" $1 }
        END {
            for (i = 1; i <= split(names, name, " "); i++)
                if (name[i] in address) print address[name[i]]; else exit 1
        }' || fail "not all of $* are in $named_build"
}

# expect_recorded REC FUNCTION=CALLS...: and nothing was lost.
expect_recorded() {
    local names=("${@:2}") addresses
    names=("${names[@]%=*}")
    addresses=$(address_of "${names[@]}")
    expect_equal "$(fast_graft report "$1" --json | jq -r --arg addresses "$addresses" '
        . as $report | [$ARGS.positional, ($addresses | split("\n"))] | transpose |
        map(.[1] as $address | "\(.[0])=\([$report.functions[] | select(.address == $address).calls] | add // 0)") |
        "lost=\($report.lost) \(join(" "))"' --args "${names[@]}")" "lost=0 ${*:2}"
}

# expect_calls KIND FUNCTION=CALLS...: for check_rewritten, where only some kinds count.
expect_calls() {
    [[ $1 != @(counts|exact|calls) ]] || expect_recorded "$1.data" "${@:2}"
}

# The names of the copies in a rewritten file.
copies_in() {
    objdump -tC "$1" | awk '$4 == ".graft.text" { sub(/\(.*/, "", $6); print $6 }'
}

# expect_moved FILE FUNCTION...
expect_moved() {
    local address addresses copies
    copies=$'\n'$(copies_in "$1")$'\n'
    addresses=$(address_of "${@:2}")
    for address in $addresses; do
        shift
        [[ $copies == *$'\n'"$1"$'\n'* || $copies == *"sub_${address#0x}"$'\n'* ]] || fail "$1 was not moved"
    done
}

# expect_untouched ORIGINAL REWRITTEN START END: the code between two addresses has no patch.
expect_untouched() {
    local file listings=()
    for file in "$1" "$2"; do
        listings+=("$(objdump -s -j .text --start-address="$3" --stop-address="$4" "$file" | grep '^ ')")
    done
    expect_equal "${listings[1]}" "${listings[0]}"
}
