/* Sleeps in traced functions, and prints how many nanoseconds each call took by the program's own clock, from inside
 * and from outside. As an MPI program, a rank sleeps longer the higher it is. */
#include "../programs/subject.h"

#include <time.h>
#include <unistd.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

static long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

SEPARATE static long short_nap(void)
{
    long start = now();
    usleep(2000);
    return now() - start;
}

SEPARATE static long long_nap(int rank)
{
    long start = now();
    usleep(60000 + 500000 * rank);
    return now() - start;
}

int main(void)
{
    int rank = 0;
#ifdef WITH_MPI
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    long start = now();
    long inside = short_nap();
    printf("short_nap %ld %ld\n", inside, now() - start);
    start = now();
    inside = long_nap(rank);
    printf("long_nap %ld %ld\n", inside, now() - start);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
