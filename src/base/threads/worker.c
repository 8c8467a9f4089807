/* The worker thread and its owner hand each task back and forth through two semaphores. */
#include "base/threads/worker.h"

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        ; /* interrupted by a signal */
}

static void *serve(void *argument)
{
    struct worker_thread *worker = argument;
    for (await(&worker->has_task); worker->task; await(&worker->has_task)) {
        worker->task(worker->context);
        sem_post(&worker->is_done);
    }
    return NULL;
}

void worker_thread_start(struct worker_thread *worker, worker_task *task, void *context)
{
    worker_thread_wait(worker);
    if (!worker->has_thread)
        worker->has_thread = sem_init(&worker->has_task, 0, 0) == 0 && sem_init(&worker->is_done, 0, 0) == 0 &&
                             pthread_create(&worker->thread, NULL, serve, worker) == 0;
    worker->task = task;
    worker->context = context;
    worker->is_busy = worker->has_thread;
    if (worker->has_thread)
        sem_post(&worker->has_task);
    else
        task(context);
}

void worker_thread_wait(struct worker_thread *worker)
{
    if (worker->is_busy)
        await(&worker->is_done);
    worker->is_busy = false;
}

void worker_thread_deinit(struct worker_thread *worker)
{
    worker_thread_wait(worker);
    worker->task = NULL;
    if (worker->has_thread) {
        sem_post(&worker->has_task);
        pthread_join(worker->thread, NULL);
    }
    worker->has_thread = false;
}
