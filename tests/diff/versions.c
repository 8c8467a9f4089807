/* One program in two versions. With -DSECOND, `grows` does three times the work, `added` replaces `removed`, and all
 * code moves to other addresses. */
#include <stdlib.h>

#define SEPARATE __attribute__((noinline))

static volatile long sink;

#ifdef SECOND
#define GROWTH 3
SEPARATE void added(long rounds)
{
    while (rounds--)
        sink = sink / 7 + sink % 13;
}
#else
#define GROWTH 1
#endif

SEPARATE void steady(long rounds)
{
    for (long i = 0; i < rounds; i++)
        sink = sink * 5 + (i ^ sink >> 3);
}

SEPARATE void grows(long rounds)
{
    for (long i = 0; i < rounds; i++)
        sink = (sink << 2) - (sink | i) + (i & 9);
}

#ifndef SECOND
SEPARATE void removed(long rounds)
{
    while (rounds--)
        sink = (long)((double)sink * 0.5);
}
#endif

int main(int count, char **arguments)
{
    long rounds = count > 1 ? strtol(arguments[1], NULL, 10) : 1000;
    steady(rounds);
    for (int i = 0; i < GROWTH; i++)
        grows(rounds);
#ifdef SECOND
    added(rounds / 10);
#else
    removed(rounds / 10);
#endif
    return 0;
}
