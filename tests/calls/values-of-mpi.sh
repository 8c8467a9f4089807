#!/usr/bin/env bash
# The built-in prototypes show who sends to whom.
. "$(dirname "$0")/../lib/mpi.sh"

mpicc.openmpi -O2 -xc - -o subject <<'C'
#include <mpi.h>
int main(void)
{
    int rank, numbers[3] = {0};
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank)
        MPI_Recv(numbers, 3, MPI_INT, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else
        MPI_Send(numbers, 2, MPI_INT, 1, 7, MPI_COMM_WORLD);
    return MPI_Finalize();
}
C
graft instrument calls --imports --values auto subject -o traced >/dev/null
"${on_two_ranks[@]}" ./traced
graft view | sed -E 's/0x[0-9a-f]+/ADDRESS/g' >calls
has '/r0 .* MPI_Send\(ADDRESS, 2, ADDRESS, 1, 7, ADDRESS\) = 0$' calls
has '/r1 .* MPI_Recv\(ADDRESS, 3, ADDRESS, 0, 7, ADDRESS, NULL\) = 0$' calls
