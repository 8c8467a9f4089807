/* Cuts its library short while that has a frame on the stack, and works on. Usage: cuts_library LIBRARY */
#include "../programs/subject.h"

#include <time.h>
#include <unistd.h>

int call_back(int (*function)(const char *), const char *path);

#ifdef LIBRARY
int call_back(int (*function)(const char *), const char *path)
{
    return function(path) + 1;
}
#else
SEPARATE static void work(void)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
        for (volatile int i = 0; i < 10000; i++)
            ;
}

SEPARATE static int cut(const char *path)
{
    require(truncate(path, 0) == 0, "truncate");
    work();
    _exit(0);
}

int main(int count, char **words)
{
    require(count > 1, "usage: cuts_library LIBRARY");
    work();
    return call_back(cut, words[1]);
}
#endif
