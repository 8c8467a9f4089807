/* GIBIBYTES of zeros lie between the code and wherever copies can go. */
#include "../programs/subject.h"

#ifndef GIBIBYTES
#define GIBIBYTES 1
#endif

static volatile char zeros[(size_t)GIBIBYTES << 30];

SEPARATE static void touch(size_t index)
{
    printf("%d", zeros[index]);
    zeros[index] = 1;
}

int main(int count, char **words)
{
    for (int round = has_argument(count, words, "train"); round < 2; round++) {
        touch(0);
        touch(sizeof zeros - 1);
    }
    puts("");
    return 0;
}
