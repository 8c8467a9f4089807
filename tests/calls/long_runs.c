/* Makes many more calls than a buffer holds. The first argument names the way, and the second is a count. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRACED __attribute__((noipa))
#define NO_TAIL_CALL() __asm__ volatile("")

static long count;
static jmp_buf escape;

TRACED void tick(void)
{
    NO_TAIL_CALL();
}

TRACED void ticks(long times)
{
    while (times--)
        tick();
    NO_TAIL_CALL();
}

TRACED void nap(void)
{
    usleep(30000);
    NO_TAIL_CALL();
}

TRACED void first(void)
{
    ticks(count);
    NO_TAIL_CALL();
}

TRACED void last(void)
{
    ticks(100);
    NO_TAIL_CALL();
}

/* Calls itself `depth` times, and then does the work, from which it may leave by longjmp. */
TRACED void request(long depth, int way)
{
    if (depth)
        request(depth - 1, way);
    else
        ticks(7);
    if (way == 'j')
        longjmp(escape, 1);
    if (way == 'n' && !depth)
        nap();
    NO_TAIL_CALL();
}

TRACED void serve(void)
{
    for (volatile long i = 0; i < count; i++) {
        if (!setjmp(escape))
            request(2, i % 1000 == 500 ? 'n' : i % 4 == 1 ? 'j' : 0);
        ticks(11);
    }
}

/* Each path through `left` and `right` is a chain of its own. */
TRACED void right(long depth);

TRACED void left(long depth)
{
    if (depth) {
        left(depth - 1);
        right(depth - 1);
    }
    NO_TAIL_CALL();
}

TRACED void right(long depth)
{
    if (depth) {
        left(depth - 1);
        right(depth - 1);
    }
    NO_TAIL_CALL();
}

TRACED void *worker(void *times)
{
    ticks((long)times);
    return NULL;
}

TRACED void run_threads(long rounds, long times)
{
    pthread_t threads[4];
    while (rounds--) {
        for (int i = 0; i < 4; i++)
            pthread_create(&threads[i], NULL, worker, (void *)times);
        for (int i = 0; i < 4; i++)
            pthread_join(threads[i], NULL);
    }
}

TRACED void run_children(void)
{
    for (long i = 0; i < count; i++) {
        if (!fork()) {
            ticks(3000);
            _exit(0);
        }
        wait(NULL);
    }
}

TRACED void endless(void)
{
    for (;;)
        ticks(1000);
}

int main(int word_count, char **words)
{
    const char *way = words[1];
    count = word_count > 2 ? atol(words[2]) : 0;
    if (!strcmp(way, "serve"))
        serve();
    else if (!strcmp(way, "deep"))
        request(count, 0);
    else if (!strcmp(way, "chains"))
        left(count);
    else if (!strcmp(way, "threads"))
        run_threads(count, 3000);
    else if (!strcmp(way, "busy"))
        run_threads(1, count);
    else if (!strcmp(way, "children"))
        run_children();
    else if (!strcmp(way, "endless"))
        endless();
    else
        first();
    last();
    if (!strcmp(way, "kill"))
        raise(SIGKILL);
    return 0;
}
