/* A program that leaves all work to its libraries. Its arguments are the millions of rounds for each. */
#include <stdio.h>
#include <stdlib.h>

long major_work(long rounds);
long minor_work(long rounds);

int main(int count, char **words)
{
    if (count != 3)
        return 2;
    printf("%ld\n", major_work(atol(words[1]) * 1000000) + minor_work(atol(words[2]) * 1000000));
    return 0;
}
