/* A small call tree for the pages: main calls heavy and light, and both call leaf. With an argument, it calls leaf
 * below that many frames of descend. */
#include "../programs/subject.h"

#include <stdlib.h>

#ifndef ROUNDS
#define ROUNDS 20000000
#endif

enum {
    WORDS = 1 << 15,
    STRIDE = 8
};

static volatile long words[WORDS];

SEPARATE static void leaf(long rounds)
{
    for (long i = 0; i < rounds; i++)
        words[i * STRIDE % WORDS]++; /* misses */
}

SEPARATE static void heavy(long rounds)
{
    for (int i = 0; i < 3; i++)
        leaf(rounds);
    BARRIER();
}

SEPARATE static void light(long rounds)
{
    leaf(rounds);
    BARRIER();
}

SEPARATE static void descend(long depth)
{
    if (depth > 1)
        descend(depth - 1);
    else
        leaf(ROUNDS);
    BARRIER();
}

int main(int count, char **arguments)
{
    if (count > 1) {
        descend(strtol(arguments[1], NULL, 10));
        return 0;
    }
    heavy(ROUNDS);
    light(ROUNDS);
    return 0;
}
