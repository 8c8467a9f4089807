/* Code that runs before the C library is ready, and after main. */
#include "../programs/subject.h"

static volatile int steps;

SEPARATE static int triple(int value)
{
    return 3 * value;
}

SEPARATE __attribute__((used)) static int (*resolve_scale(void))(int)
{
    steps += 1;
    return triple;
}

__attribute__((visibility("hidden"), ifunc("resolve_scale"))) int scale(int value);

SEPARATE __attribute__((constructor)) static void construct(void)
{
    steps += scale(10);
}

SEPARATE __attribute__((destructor)) static void destruct(void)
{
    printf("after main: %d\n", scale(steps));
}

int main(int count, char **words)
{
    printf("before main: %d\n", steps);
    if (!has_argument(count, words, "train"))
        printf("in main: %d\n", scale(count));
    return 0;
}
