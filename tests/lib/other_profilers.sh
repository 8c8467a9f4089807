# shellcheck shell=bash
# What the tests of profiles from other tools share.
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

export HOME=$scratch # perf keeps copies of files there
PATH=$PATH:$(dirname "$(printf '%s\n' /usr/lib/llvm-*/bin/llvm-bolt | sort -V | tail -n 1)")

# build_subject FLAG...: with two local functions of one name, as BOLT has to number them.
build_subject() {
    gcc -O2 -c -DSECOND_FILE "$programs/branching.c" -o second.o "$@"
    gcc -O2 "$programs/branching.c" second.o -o subject "$@"
}

# sample FILE OPTION... -- COMMAND...
sample() {
    perf record -q -e cpu-clock:u -F 5000 -o "$@" >/dev/null
}

# edges_in FDATA: the records from within subject's own functions, bar returns and what only falls through a label.
edges_in() {
    awk '$2 ~ /^(classify|dispatch|on_|twin)/ { sums[$2 " " $3 " " $5 " " $6] += $8 }
         END { for (edge in sums) if (sums[edge]) print edge, sums[edge] }' "$1" | sort
}

# counts_as_fdata ROUNDS: writes exact.data and exact.fdata.
counts_as_fdata() {
    graft record counts -o exact.data --in ./subject -- ./subject "$1" >/dev/null
    graft export exact.data --to fdata -o exact.fdata
}

# taken_after FILE PROFILE: taken branches per 1,000 instructions, by the forecast. Writes `fast`.
taken_after() {
    graft optimize "$1" -o fast --profile "$2" --json | jq '1000 * .taken_branches_after / .instructions'
}

# expect_same_run FILE
expect_same_run() {
    expect_equal "$("./$1" 5000)" "$(./subject 5000)"
}
