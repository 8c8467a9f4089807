# shellcheck shell=bash
# Looks at what a rewrite moved and counted. Functions are found by their addresses in a build with symbols, so the
# checks hold for a stripped copy too. That build is $named_build; by default, the matrix's.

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

# figure REC FUNCTION KEY: from the report; 0 for a function that is not in it.
figure() {
    fast_graft report "$1" --json |
        jq --arg name "$2" --arg key "$3" '[.functions[] | select(.name == $name)[$key]] | add // 0'
}

# total REC KEY
total() {
    fast_graft report "$1" --json --limit 1 | jq "$2"
}

# accesses_in REC OPTION...: fetches, loads and stores, each with its address and size.
accesses_in() {
    fast_graft view "$@" | awk '$3 ~ /^(fetch|load|store)$/ { print $3, $4, $5 }'
}

# report_holds JQ_CONDITION [OPTION...]: the condition may use calls_of("FUNCTION").
report_holds() {
    graft report --json "${@:2}" >report.json
    jq -e "def calls_of(name): .functions[] | select(.name == name).calls; $1" report.json >/dev/null ||
        fail "does not hold: $1: $(jq -c . report.json | head -c 3000)"
}

# expect_counts FUNCTION=CALLS...: in graft.data, where nothing was lost.
expect_counts() {
    expect_equal "$(fast_graft report --json | jq -r '. as $report | $ARGS.positional |
        map(sub("=.*"; "") as $name | "\($name)=\([$report.functions[] | select(.name == $name).calls] | add // 0)") |
        "lost=\($report.lost) \(join(" "))"' --args "$@")" "lost=0 $*"
}

# Prints "PATH CALLS" for each path in graft.data, without C++ parameters and the program's start.
call_paths() {
    graft report --json --tree | jq -r 'foreach .tree[] as $row ([]; .[:$row.depth] + [$row.name | sub("\\(.*"; "")];
        "\(join(";")) \($row.calls)")' | sed 's/^_start;//' | sort
}

# expect_paths PATTERN: the paths that match are just those on standard input.
expect_paths() {
    call_paths >paths
    diff <(sort) <(grep -E -- "$1" paths) || fail "the paths differ"
}
