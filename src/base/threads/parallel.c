/* Each parallel loop starts its own threads, which take batches of indices from a shared counter. The calling thread
 * works too, so the loop completes even if no thread can be created. */
#include "base/threads/parallel.h"

#include "base/numbers.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum {
    BATCH = 8
};

struct work {
    parallel_task *task;
    void *context;
    size_t count;
    atomic_size_t next_index;
    atomic_size_t next_worker;
};

static void *run_worker(void *argument)
{
    struct work *work = argument;
    size_t worker = atomic_fetch_add(&work->next_worker, 1);
    for (size_t first; (first = atomic_fetch_add(&work->next_index, BATCH)) < work->count;)
        for (size_t index = first; index < min_u64(first + BATCH, work->count); index++)
            work->task(work->context, index, worker);
    return NULL;
}

static size_t usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

void parallel_for(size_t count, parallel_task *task, void *context)
{
    struct work work = {.task = task, .context = context, .count = count};
    size_t wanted = min_u64(min_u64(usable_cores(), PARALLEL_MAX_WORKERS), count / BATCH + 1);
    pthread_t threads[PARALLEL_MAX_WORKERS];
    size_t started = 0;
    while (started + 1 < wanted && pthread_create(&threads[started], NULL, run_worker, &work) == 0)
        started++;
    run_worker(&work);
    while (started)
        pthread_join(threads[--started], NULL);
}
