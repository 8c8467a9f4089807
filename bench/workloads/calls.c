/* Prints the nanoseconds that one call takes; or, given an argument, two readings of the time-stamp counter. */
#include <stdint.h>
#include <stdio.h>
#include <time.h>

enum {
    CALLS = 5000000
};

static volatile uint64_t sink;

__attribute__((noinline)) void traced(uint64_t value)
{
    sink = value;
}

int main(int count, char **words)
{
    (void)words;
    struct timespec start;
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (uint64_t i = 0; i < CALLS; i++) {
        uint64_t first = count > 1 ? __builtin_ia32_rdtsc() : i;
        traced(count > 1 ? __builtin_ia32_rdtsc() - first : i);
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%.1f\n", ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) / CALLS);
    return 0;
}
