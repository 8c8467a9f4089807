/* A pool of four workers with uneven shares, of which one has nothing to do; and a listener that waits until they have
 * finished, as the main thread does. With the argument `nap`, the workers sleep instead of computing; with `linger`,
 * the main thread waits longer at the end. It prints the ID of the worker with the largest share. */
#include "../programs/subject.h"

#include <pthread.h>
#include <semaphore.h>
#include <time.h>
#include <unistd.h>

enum {
    WORKERS = 4
};

static const long shares_in_ms[WORKERS] = {0, 1, 2, 100};
static bool naps;
static sem_t finished;

SEPARATE static void task(long milliseconds)
{
    struct timespec used = {0};
    while (!naps && used.tv_sec * 1000 + used.tv_nsec / 1000000 < milliseconds)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    if (naps)
        usleep((useconds_t)milliseconds * 1000);
    BARRIER();
}

SEPARATE static void *worker(void *argument)
{
    const long *share = argument;
    if (*share)
        task(*share);
    if (share == &shares_in_ms[WORKERS - 1])
        printf("%d\n", gettid());
    return NULL;
}

SEPARATE static void *listener(void *unused)
{
    sem_wait(&finished);
    return unused;
}

int main(int count, char **words)
{
    pthread_t threads[WORKERS + 1];
    naps = has_argument(count, words, "nap");
    sem_init(&finished, 0, 0);
    require(pthread_create(&threads[WORKERS], NULL, listener, NULL) == 0, "pthread_create");
    for (int i = 0; i < WORKERS; i++)
        require(pthread_create(&threads[i], NULL, worker, (void *)&shares_in_ms[i]) == 0, "pthread_create");
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    usleep(has_argument(count, words, "linger") ? 500000 : 50000);
    sem_post(&finished);
    return pthread_join(threads[WORKERS], NULL);
}
