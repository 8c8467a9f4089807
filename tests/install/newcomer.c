/* Usage: app INPUT. Sums a table by columns; with the input `serve`, works a little at a time for five minutes. */
#include "../programs/subject.h"

#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    SIDE = 512
};

static volatile int table[SIDE][SIDE];

SEPARATE static long sum_column(int column)
{
    long sum = 0;
    for (int row = 0; row < SIDE; row++)
        sum += table[row][column]; /* misses the most */
    return sum;
}

int main(int count, char **words)
{
    if (count != 2)
        return 2;
    if (strcmp(words[1], "serve") == 0) {
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        printf("%d\n", getpid());
        fflush(stdout);
        for (int rounds = 0; rounds < 30000; rounds++, usleep(10000))
            sum_column(0);
    }
    long sum = 0;
    for (int column = 0; column < SIDE; column++)
        sum += sum_column(column);
    printf("%s: %ld\n", words[1], sum);
    return 0;
}
