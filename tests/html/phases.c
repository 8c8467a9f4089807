/* A program whose work changes with time and differs between threads: main loads, then two workers crunch, the second
 * three times as long while main waits, and then main saves. Its argument is the number of steps in each part. */
#include "../programs/subject.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef ROUNDS
#define ROUNDS 20000
#endif

static long steps;

static inline __attribute__((always_inline)) void spin(void)
{
    for (volatile long i = 0; i < ROUNDS; i++)
        continue;
}

SEPARATE static void step(void)
{
    spin();
}

SEPARATE static void load(void)
{
    for (long i = 0; i < steps; i++)
        step();
    BARRIER();
}

SEPARATE static void crunch(long levels)
{
    if (levels)
        crunch(levels - 1);
    step();
    BARRIER();
}

SEPARATE static void *work(void *share)
{
    for (long i = 0; i < steps / 2 * (long)share; i++)
        crunch(1);
    return NULL;
}

SEPARATE static void save(void)
{
    usleep(30000);
    for (long i = 0; i < steps; i++)
        step();
    BARRIER();
}

int main(int count, char **words)
{
    pthread_t workers[2];
    steps = count > 1 ? strtol(words[1], NULL, 10) : 0;
    load();
    for (long i = 0; i < 2; i++)
        require(pthread_create(&workers[i], NULL, work, (void *)(1 + 2 * i)) == 0, "pthread_create");
    for (long i = 0; i < 2; i++)
        require(pthread_join(workers[i], NULL) == 0, "pthread_join");
    save();
    return 0;
}
