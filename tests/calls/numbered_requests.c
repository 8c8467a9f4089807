/* Serves requests whose values all follow from their number, so that each line of a trace can be checked by itself. */
#include "../programs/subject.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    SLOW_EVERY = 500,
    NAP_MICROSECONDS = 5000
};

SEPARATE int refuse(int number)
{
    errno = number % 2 ? EPERM : EIO;
    return -1;
}

SEPARATE long request(int number, const char *name, const char *again)
{
    errno = 0;
    long sum = strtol(name, NULL, 10) + refuse(number) + access(again, F_OK) + 2;
    if (number % SLOW_EVERY == 0)
        usleep(NAP_MICROSECONDS);
    return sum;
}

/* The names vary in length, so that buffers end at every place in a value record. */
int main(int argc, char **argv)
{
    int count = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
    for (int number = 1; number <= count; number++) {
        char name[256];
        snprintf(name, sizeof name, "%d/%0*d", number, number * 7 % 200 + 1, 0);
        if (request(number, name, name) != number)
            return 1;
    }
    return 0;
}
