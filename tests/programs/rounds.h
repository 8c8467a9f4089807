/* Calls for a test to count. A program may define ROUNDS before it includes this. */
#pragma once

#include "subject.h"

#ifndef ROUNDS
#define ROUNDS 20000
#endif

SEPARATE static void work(void)
{
    BARRIER();
}

SEPARATE static int work_rounds(void *unused)
{
    (void)unused;
    for (int round = 0; round < ROUNDS; round++)
        work();
    return 0;
}
