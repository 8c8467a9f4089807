/* Makes 100,000 calls into the C library, with strings among their arguments and results. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROUNDS = 25000
};

int main(void)
{
    static const char *volatile words[] = {"/etc/hosts", "12345", "a somewhat longer line of text"};
    long sum = 0;
    for (int i = 0; i < ROUNDS; i++) {
        sum += (long)strlen(words[i % 3]);
        sum += strcmp(words[i % 3], words[0]) == 0;
        sum += strchr(words[i % 3], 'e') != NULL;
        sum += strtol(words[1], NULL, 10);
    }
    return printf("%ld\n", sum) < 0;
}
