/* The program of a small application. Its library is profiles/releases.c, in which `main` is named `work`. */
#include <stdio.h>

int work(int count, char **words);

int main(int count, char **words)
{
    unsigned sum = 0;
    for (const char *digit = words[1]; *digit; digit++)
        sum = *digit == '0' ? sum * 7 : sum + (unsigned)*digit;
#ifdef LATER
    puts("a later release");
#endif
    printf("%u\n", sum);
    return work(count, words);
}
