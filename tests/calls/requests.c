/* Serves as many requests as its argument says, and a tenth as many in a second thread. Their calls differ in depth and
 * in length, and some end in a longjmp. */
#include "../programs/subject.h"

#include <pthread.h>
#include <setjmp.h>

static _Thread_local jmp_buf on_failure;

SEPARATE static void compute(long rounds)
{
    for (volatile long i = 0; i < rounds; i++)
        continue;
}

SEPARATE static void reject(void)
{
    longjmp(on_failure, 1);
}

SEPARATE static void parse(long request)
{
    compute(10);
    if (request % 50 == 49)
        reject();
    BARRIER();
}

SEPARATE static void look_up(long levels, long rounds)
{
    if (levels)
        look_up(levels - 1, rounds);
    else
        compute(rounds);
    BARRIER();
}

SEPARATE static void serve(long request)
{
    if (setjmp(on_failure))
        return;
    parse(request);
    look_up(request % 4, request % 40 ? request % 300 : 20000 + 10 * request);
    BARRIER();
}

SEPARATE static void *event_loop(void *requests)
{
    for (long request = 0; request < (long)requests; request++)
        serve(request);
    return NULL;
}

int main(int count, char **words)
{
    long requests = count > 1 ? strtol(words[1], NULL, 10) : 0;
    pthread_t second;
    require(pthread_create(&second, NULL, event_loop, (void *)(requests / 10)) == 0, "pthread_create");
    event_loop((void *)requests);
    return pthread_join(second, NULL);
}
