#!/usr/bin/env bash
# labels: slow long
. "$(dirname "$0")/../lib/mpi.sh"

check_ranks() {
    expect_counts long_nap=2
    report_holds '[.groups[] | select(any(.functions[]; .name == "long_nap" and .calls == 1)).rank] == [0, 1]' --by rank
    report_holds '.imbalance[] | select(.name == "long_nap") | .slowest_rank == 1 and .highest_ns >= 5e8 and
        .lowest_ns >= 5e7 and .lowest_ns < .mean_ns and .mean_ns < .highest_ns'
    graft report | grep -A 11 '^Imbalance' | has '% +1  long_nap$'
    graft report --by rank | has '^rank 1:'
    graft view | has '/r1 .* long_nap \{'
}

build_traced mpicc.openmpi -DWITH_MPI "$here/naps.c"
"${on_two_ranks[@]}" ./traced
check_ranks

# The ranks of one job share a recording, and the next job starts afresh.
only_subject=(--module-restrict 'subject$' --min-instructions 0)
"${on_two_ranks[@]}" "$build/graft" record calls "${only_subject[@]}" -- ./subject
check_ranks
expect_equal "$(figure graft.data.old long_nap calls)" 2

# With no selection, the launcher and the MPI library are traced too.
fast_graft record calls -- "${on_two_ranks[@]}" ./subject
check_ranks
report_holds 'any(.functions[]; (.name | endswith("MPI_Init")) and .calls == 2)'
