#!/usr/bin/env bash
# Samples know their MPI rank and host, whether Graft runs under the launcher or around it.
. "$(dirname "$0")/../lib/sampling.sh"

. "$tests/lib/mpi.sh"
gcc -O2 -x c - -o uneven <<'C'
#include <stdlib.h>
#include <time.h>
int main(void)
{
    while (clock() < CLOCKS_PER_SEC / 25 * (1 + 2 * atoi(getenv("OMPI_COMM_WORLD_RANK"))))
        for (volatile int i = 0; i < 100000; i++);
}
C

expect_ranks() {
    fast_graft report rec --by rank --json >report.json
    expect_equal "$(jq -c '[.groups[] | select(.rank and any(.functions[]; .name == "main")) | .rank]' report.json)" '[0,1]'
    expect_equal "$(jq -r '.groups[0].host' report.json)" "$(uname -n)"
    jq -e '.imbalance[] | select(.name == "main") | .highest_ns >= 1e6' report.json
}

"${on_two_ranks[@]}" "$build/graft" record samples -o rec -- ./uneven
expect_ranks
graft report rec | has '^Imbalance of self time over the ranks'

fast_graft record samples -o rec -- "${on_two_ranks[@]}" ./uneven
expect_ranks

./no-perf-events "$build/graft" record samples -o rec -- \
    sh -c 'OMPI_COMM_WORLD_RANK=0 ./uneven; OMPI_COMM_WORLD_RANK=1 ./uneven'
expect_ranks
