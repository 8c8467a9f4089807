/* Threads that share cache lines in many ways. Each case has a line of its own, and a name that tells the verdict. */
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ROUNDS = 20000
};

struct line {
    volatile long first, second, third;
} __attribute__((aligned(64)));

struct line false_plain, false_with_reader, false_mostly, true_counter, true_with_reader, true_and_false;
struct line quiet_padded[2], quiet_read_only, quiet_in_turn, quiet_in_processes;

struct {
    pthread_mutex_t mutex;
    long count;
} true_locked __attribute__((aligned(64)));

static pthread_barrier_t barrier;
static sem_t is_freed;
static struct line *block;

__attribute__((noipa)) static void count(volatile long *counter)
{
    for (int i = 0; i < ROUNDS; i++)
        ++*counter;
}

static volatile long *own_field(struct line *line, long worker)
{
    return worker ? &line->second : &line->first;
}

static void *work(void *argument)
{
    long worker = (long)argument;
    count(own_field(&false_plain, worker));
    count(own_field(&false_mostly, worker));
    count(own_field(&true_and_false, worker));
    count(own_field(block, worker));
    count(&quiet_padded[worker].first);
    count(&true_counter.first);
    count(&true_and_false.third);
    for (int i = 0; i < ROUNDS; i++) {
        if (worker)
            false_with_reader.first = true_with_reader.first = quiet_read_only.first;
        else
            (void)(false_with_reader.second + true_with_reader.first + quiet_read_only.first);
        if (i % 100 == 0)
            false_mostly.third++;
        if (i % 10 == 0) {
            pthread_mutex_lock(&true_locked.mutex);
            true_locked.count++;
            pthread_mutex_unlock(&true_locked.mutex);
        }
    }
    return NULL;
}

static void *work_in_turn(void *argument)
{
    struct line local = {0};
    count(own_field(&quiet_in_turn, (long)argument));
    count(own_field(&local, (long)argument));
    return NULL;
}

/* The second thread gets the block that the first has freed, since all threads have one arena. */
static void *reuse_block(void *argument)
{
    static char *volatile first_block;
    free(malloc(1)); /* so that the allocator sets up the thread beforehand */
    pthread_barrier_wait(&barrier);
    if (argument)
        sem_wait(&is_freed);
    char *own = malloc(4096);
    if (argument && own != first_block)
        abort();
    first_block = own;
    count((long *)(own + 64) + (long)argument);
    free(own);
    sem_post(&is_freed);
    pthread_barrier_wait(&barrier);
    return NULL;
}

__attribute__((noipa)) static struct line *false_on_heap(void)
{
    struct line *line = aligned_alloc(sizeof *line, sizeof *line);
    *line = (struct line){0};
    return line;
}

static void run_pair(void *(*function)(void *))
{
    pthread_t threads[2];
    for (long i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, function, (void *)i);
    for (long i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

static void *idle(void *argument)
{
    return argument;
}

/* With an argument, one thread is never joined, so that all others count as concurrent. */
int main(int argument_count, char **arguments)
{
    (void)arguments;
    if (argument_count > 1)
        pthread_create(&(pthread_t){0}, NULL, idle, NULL);
    mallopt(M_ARENA_MAX, 1);
    pthread_barrier_init(&barrier, NULL, 2);
    sem_init(&is_freed, 0, 0);
    block = false_on_heap();
    count(&false_plain.first);
    count(&quiet_padded[0].second);
    run_pair(work);
    count(&quiet_padded[1].second);
    for (long i = 0; i < 2; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work_in_turn, (void *)i);
        pthread_join(thread, NULL);
    }
    run_pair(reuse_block);
    pid_t child = fork();
    count(own_field(&quiet_in_processes, child == 0));
    if (child)
        wait(NULL);
    return 0;
}
