/* On each command, calls the C library directly, by a tail call and with a callback that looks at the stack. */
#include "../programs/commanded.h"

#include <execinfo.h>

static int depth;

SEPARATE int measure(const void *left, const void *right)
{
    void *frames[64];
    depth = backtrace(frames, 64);
    return left == right;
}

SEPARATE pid_t by_tail_call(void)
{
    return getpgrp();
}

SEPARATE int work(void)
{
    int pair[2] = {0};
    for (int i = 0; i < 5; i++)
        pair[i % 2] += getppid() + by_tail_call();
    qsort(pair, 2, sizeof *pair, measure);
    return depth;
}

int main(void)
{
    int first_depth = work();
    introduce();
    while (next_command())
        say_whether(work() == first_depth);
    return 0;
}
