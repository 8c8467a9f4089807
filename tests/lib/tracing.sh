# shellcheck shell=bash
# For tests of `calls`. A path is a chain of callers, as in "main;outer;inner".
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

# build_traced COMPILER ARGUMENT...: makes ./subject, and ./traced with probes in its tiny functions too.
build_traced() {
    "$1" -O2 -D_GNU_SOURCE -pthread "${@:2}" -o subject
    graft instrument calls subject -o traced --min-instructions 0 >/dev/null
}

# trace ARGUMENT...: runs ./traced into a fresh graft.data.
trace() {
    rm -rf graft.data
    timeout -k 1 120 ./traced "$@"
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
