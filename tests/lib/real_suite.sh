# shellcheck shell=bash
# Runs a real workload on copies of installed files, then on each kind of rewrite of them, and compares the results.
#
#     real_suite FILE...
#
# Before the call, a script defines two functions:
#     workload             prints results that are the same on every run, and fails if anything in it fails. It starts
#                          in an empty folder and finds each FILE in $subjects, under the last part of its path.
#     check_results FILE   proves from the originals' results that the workload did its work
. "$(dirname "${BASH_SOURCE[0]}")/rewrites.sh"

rewrites=(shuffle counts optimize sampled calls memory)
smallest_traced=0 # instructions; a long workload raises it, since each call takes 16 bytes of disk
subjects=$scratch/subjects
recordings=$scratch/recordings

# `"${unprivileged[@]}" COMMAND` is for servers that refuse root, and for suites that should not have its powers.
unprivileged=(env)
# shellcheck disable=SC2034
((EUID)) || unprivileged=(setpriv --reuid=nobody --regid=nogroup --clear-groups)

# library NAME: prints the path at which the loader finds the library.
library() {
    /sbin/ldconfig -p | awk -v name="$1" '$1 == name && /x86-64/ && !found++ { print $NF } END { exit !found }'
}

# start_server COMMAND...: starts a server, and sets $server to its process ID. It is stopped when the workload ends, at
# the latest.
start_server() {
    "$@" >&2 &
    server=$!
    trap 'kill "$server" 2>/dev/null && wait "$server"' EXIT
}

# server_answers COMMAND...: tells whether the command succeeds. It fails the test if the server has died, so that
# wait_for does not wait in vain.
server_answers() {
    kill -0 "$server" || fail "the server died"
    "$@" &>/dev/null
}

# Waits for a server that was asked to stop, and expects it to exit without a fault.
wait_for_server_exit() {
    wait "$server"
    trap - EXIT
}

rewrite() {
    local calls_options=(--min-instructions "$smallest_traced") memory_options=(--max-size 1M)
    rewrite_as "$1" fast_graft "$2" "$3" "$recordings/counts"
}

# run_workload NAME: leaves NAME.out and NAME.err, and prints the status. Every run sees the same paths.
# The status is not tested in place, since `if` and `||` would switch off `set -e` within the workload.
run_workload() (
    rm -rf work
    mkdir -m 1777 work
    set +e
    trap - ERR
    (
        set -e
        cd work
        ulimit -c 0
        export GRAFT_OUTPUT=$recordings/$1 HOME=$PWD TMPDIR=$PWD
        workload
    ) </dev/null >"$1.out" 2>"$1.err"
    echo $?
) 2>/dev/null

expect_success() {
    local status
    status=$(run_workload "$1")
    ((status == 0)) || fail "$1: the workload ends with status $status: $(tail -n 30 "$1.out" "$1.err")"
}

# Equal results would prove nothing if the workload had used the installed file, or only the old code.
expect_new_code_runs() {
    local status
    cp "$1" intact
    fill_new_code_with_traps "$1"
    status=$(run_workload traps)
    ((status != 0)) || fail "the workload never runs the new code of $1"
    mv intact "$1"
}

# Expects many calls and no loss in the call trace. Then deletes it, since traces are large.
expect_whole_trace() {
    fast_graft report "$recordings/calls" --json --limit 1 | jq -c '{calls, lost, threads}' | tee trace.json
    jq -e '.calls > 1000 and .lost == 0' trace.json >/dev/null || fail "the trace is not whole"
    rm -r "$recordings/calls"
}

real_suite() {
    local kind file
    mkdir -m 1777 "$subjects" "$recordings"
    cp "$@" "$subjects"
    expect_success original
    check_results original.out
    for kind in "${rewrites[@]}"; do
        [[ $kind =~ ${GRAFT_REWRITES-.} && (-n ${GRAFT_FULL_MATRIX-} || $kind != sampled) ]] || continue
        for file; do rewrite "$kind" "$file" "$subjects/${file##*/}"; done
        expect_success "$kind"
        diff original.out "$kind.out" || fail "$kind: the results differ: $(tail -n 30 "$kind.err")"
        [[ $kind != calls ]] || expect_whole_trace
        for file; do expect_new_code_runs "$subjects/${file##*/}"; done
        echo "$kind: the same $(wc -l <original.out) lines of results"
    done
}
