# shellcheck shell=bash
# Reads figures from recordings, through Graft's reports, and checks them. harness.sh loads this for every test.
#
# REC is the folder of a recording. A function that takes no REC reads ./graft.data.

# expect_recorded REC FUNCTION=CALLS...: expects these numbers of calls, and no loss. It finds the functions by their
# addresses in $named_build, so the recorded file may be stripped.
expect_recorded() {
    local names=("${@:2}") addresses
    names=("${names[@]%=*}")
    addresses=$(address_of "${names[@]}")
    expect_equal "$(fast_graft report "$1" --json | jq -r --arg addresses "$addresses" '
        . as $report | [$ARGS.positional, ($addresses | split("\n"))] | transpose |
        map(.[1] as $address | "\(.[0])=\([$report.functions[] | select(.address == $address).calls] | add // 0)") |
        "lost=\($report.lost) \(join(" "))"' --args "${names[@]}")" "lost=0 ${*:2}"
}

# figure REC FUNCTION KEY: prints one figure of a function, or 0 if the report does not list the function.
figure() {
    fast_graft report "$1" --json |
        jq --arg name "$2" --arg key "$3" '[.functions[] | select(.name == $name)[$key]] | add // 0'
}

# total REC JQ_FILTER: prints a figure of the whole recording, such as `.lost`.
total() {
    fast_graft report "$1" --json --limit 1 | jq "$2"
}

# accesses_in REC OPTION...: prints the fetches, loads and stores of a memory trace, each with its address and size.
accesses_in() {
    fast_graft view "$@" | awk '$3 ~ /^(fetch|load|store)$/ { print $3, $4, $5 }'
}

# report_holds JQ_CONDITION [OPTION...]: expects the JSON report to meet the condition, which may use
# calls_of("FUNCTION").
report_holds() {
    graft report --json "${@:2}" >report.json
    jq -e "def calls_of(name): .functions[] | select(.name == name).calls; $1" report.json >/dev/null ||
        fail "does not hold: $1: $(jq -c . report.json | head -c 3000)"
}

# expect_counts FUNCTION=CALLS...: expects these numbers of calls, and no loss. It finds the functions by their names in
# the report, so they may be in any module.
expect_counts() {
    expect_equal "$(fast_graft report --json | jq -r '. as $report | $ARGS.positional |
        map(sub("=.*"; "") as $name | "\($name)=\([$report.functions[] | select(.name == $name).calls] | add // 0)") |
        "lost=\($report.lost) \(join(" "))"' --args "$@")" "lost=0 $*"
}

# Prints "PATH CALLS" for each call path. A path is a chain of callers, as in "main;outer;inner", without C++ parameters
# and without _start.
call_paths() {
    graft report --json --tree | jq -r 'foreach .tree[] as $row ([]; .[:$row.depth] + [$row.name | sub("\\(.*"; "")];
        "\(join(";")) \($row.calls)")' | sed 's/^_start;//' | sort
}

# expect_paths PATTERN: expects the call paths that match to be exactly those on standard input.
expect_paths() {
    call_paths >paths
    diff <(sort) <(grep -E -- "$1" paths) || fail "the paths differ"
}
