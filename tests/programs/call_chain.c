/* Walks its own stack from the bottom of a chain of calls, whose middle is cold in training. With `spin` it works
 * there for a profiler, and with `addresses` it prints the walk. */
#include "subject.h"

#include <execinfo.h>

static bool prints_addresses;
static volatile long spins;

SEPARATE static int innermost(void)
{
    void *frames[32];
    int depth = backtrace(frames, 32);
    for (int i = 0; prints_addresses && i < depth; i++)
        printf("%p\n", frames[i]);
    while (spins > 0)
        spins--;
    return depth;
}

SEPARATE static void middle(bool is_training)
{
    if (is_training)
        printf("training at depth %d\n", innermost());
    else
        printf("%s at depth %d\n", "running", innermost());
    BARRIER();
    if (!is_training)
        printf("and again at depth %d\n", innermost());
    BARRIER();
}

SEPARATE static void outermost(bool is_training)
{
    middle(is_training);
    BARRIER();
}

int main(int count, char **words)
{
    prints_addresses = has_argument(count, words, "addresses");
    spins = has_argument(count, words, "spin") ? 200000000 : 0;
    outermost(has_argument(count, words, "train"));
    return 0;
}
