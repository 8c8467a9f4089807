# shellcheck shell=bash
# Adds checks of single functions to hard_case.sh, for use in check_input and check_rewritten. They take the names of
# symbols and look them up in the build from before `strip`, so stripped files meet the same checks.
. "$(dirname "${BASH_SOURCE[0]}")/hard_case.sh"

# hard_assembly_case SOURCE_OR_FLAG...: runs hard_case on assembly code that lists its functions for
# programs/call_cases.c to call.
hard_assembly_case() {
    [[ -n ${GRAFT_FULL_MATRIX-} ]] || compilers=("${compilers[0]}") # the code under test is the same with each
    hard_case "$programs/call_cases.c" -nostartfiles -fno-stack-protector -Wl,--no-as-needed "$@"
}

# named KEY COMMAND...: prints the command's output for the unstripped build. The output is cached under KEY.
named() {
    local answer=$scratch/$compiler-$mode.$1
    [[ -e $answer ]] || "${@:2}" "$scratch/subject" >"$answer"
    cat "$answer"
}

declare -A address_of
addresses_read_for=

# find_address NAME: sets $address to the symbol's address. The symbols are read once for each build.
find_address() {
    local value name
    if [[ $addresses_read_for != "$compiler $mode" ]]; then
        address_of=()
        while read -r value _ name; do
            address_of[$name]=$value
        done < <(nm --defined-only "$scratch/subject")
        addresses_read_for="$compiler $mode"
    fi
    [[ -n ${address_of[$1]-} ]] || fail "no symbol $1"
    printf -v address '%#x' "0x${address_of[$1]}"
}

# code_of FUNCTION: prints its disassembly.
code_of() {
    named "$1.code" objdump --no-show-raw-insn --disassemble="$1"
}

# expect_functions FACTS CONDITION NAME...: expects a function to start at each name, and to meet the awk condition. The
# file FACTS has a line of awk assignments for each function, because jq is too slow to start for every check.
expect_functions() {
    local name address facts
    for name in "${@:3}"; do
        find_address "$name"
        facts=$(grep "^address=\"$address\";" "$1") || fail "no function starts at $name"
        awk "BEGIN { $facts; exit !($2) }" || fail "$name does not meet '$2': $facts"
    done
}

# Turns the JSON of `graft inspect` or `graft report` on standard input into FACTS for expect_functions.
write_facts() {
    jq -r '.functions[] | {address} + . + {
               table_count: (.tables | length), guarded: (.tables[0].guarded // false),
               entries: (.tables[0].targets | length)
           } | del(.tables, .name, .module) | to_entries
           | map("\(.key)=\(.value | if . == true then 1 elif . == false then 0 else tojson end)") | join("; ")'
}

# expect_inspected CONDITION NAME...: checks what `graft inspect` says of the functions. In the condition, `guarded` (it
# has a bounds check) and `entries` describe a function's first jump table.
expect_inspected() {
    [[ -e inspected ]] || fast_graft inspect subject --json --tables | tee inspected.json | write_facts >inspected
    expect_functions inspected "$@"
}

# expect_stays REASON NAME...: expects that the functions cannot move, for a reason that matches.
expect_stays() {
    expect_inspected "!movable && reason ~ /$1/" "${@:2}"
}

# expect_counted KIND CONDITION NAME...: checks the functions' figures, if this kind of rewrite counts calls. A test of
# `instructions` must come last in the condition. It is dropped for `calls`, which counts no instructions.
expect_counted() {
    [[ $1 == @(counts|exact|calls) ]] || return 0
    [[ $1 != calls ]] || set -- "$1" "${2%% && instructions*}" "${@:3}"
    [[ -e $1.counted ]] || fast_graft report "$1.data" --json | write_facts >"$1.counted"
    expect_functions "$1.counted" "${@:2}"
}

# expect_untouched FILE FIRST END: expects the bytes between two symbols to be the original's.
expect_untouched() {
    local address first end
    find_address "$2" && first=$address
    find_address "$3" && end=$address
    expect_unpatched subject "$1" "$first" "$end"
}

# expect_bytes FILE NAME PATTERN: expects the 16 bytes at the symbol, in hexadecimal, to start with the pattern.
expect_bytes() {
    local address
    find_address "$2"
    bytes_at "$1" "$address" 16 | has "^($3)"
}

# expect_hot_share LEAST NAME: optimizes the function, and expects at least this share of its instructions in training
# to run in new code. Its caller, main, is counted too, since the function's entry may have no room for a patch.
expect_hot_share() {
    local address share pattern="main|$2"
    find_address main && pattern+="|sub_${address#0x}"
    find_address "$2" && pattern+="|sub_${address#0x}"
    mkdir "$2"
    fast_graft instrument counts subject -o "$2/subject" --function-restrict "^($pattern)$" &>/dev/null
    run_subject "$2" train | has 'status 0'
    share=$(fast_graft optimize subject -o "$2/optimized" --profile "$2.data" --json | jq .hot_share_moved)
    echo "$2: $share in new code"
    expect_true "$share >= $1"
}
