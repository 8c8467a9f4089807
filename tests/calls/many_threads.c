/* many_threads BATCHES THREADS ROUNDS [fork]: the threads of a batch live at once, and the next batch gets their
 * stacks. With `fork`, each thread has a child do its rounds again. */
#include "../programs/subject.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_barrier_t all_started;
static long rounds;
static bool forks;

SEPARATE static void work(void)
{
    BARRIER();
}

SEPARATE static void work_rounds(void)
{
    for (long round = 0; round < rounds; round++)
        work();
}

SEPARATE static void *thread_main(void *unused)
{
    pthread_barrier_wait(&all_started);
    pid_t child = forks ? fork() : -1;
    work_rounds();
    if (child == 0)
        _exit(EXIT_SUCCESS);
    require(!forks || waitpid(child, NULL, 0) == child, "fork");
    return unused;
}

int main(int count, char **words)
{
    require(count >= 4, "usage: many_threads BATCHES THREADS ROUNDS [fork]");
    size_t size = strtoul(words[2], NULL, 10);
    pthread_t *threads = calloc(size, sizeof *threads);
    pthread_attr_t small_stack;
    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, 64 << 10);
    pthread_barrier_init(&all_started, NULL, (unsigned)size);
    rounds = strtol(words[3], NULL, 10);
    forks = count > 4;
    for (long left = strtol(words[1], NULL, 10); left > 0; left--) {
        for (size_t i = 0; i < size; i++)
            require(pthread_create(&threads[i], &small_stack, thread_main, NULL) == 0, "pthread_create");
        for (size_t i = 0; i < size; i++)
            pthread_join(threads[i], NULL);
    }
    free(threads);
    return 0;
}
