#include "base/threads/worker.h"

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        ; /* a signal */
}

static void *serve(void *argument)
{
    struct helper *helper = argument;
    for (await(&helper->has_task); helper->task; await(&helper->has_task)) {
        helper->task(helper->context);
        sem_post(&helper->is_done);
    }
    return NULL;
}

void helper_start(struct helper *helper, helper_task *task, void *context)
{
    helper_wait(helper);
    if (!helper->has_thread)
        helper->has_thread = sem_init(&helper->has_task, 0, 0) == 0 && sem_init(&helper->is_done, 0, 0) == 0 &&
                             pthread_create(&helper->thread, NULL, serve, helper) == 0;
    helper->task = task;
    helper->context = context;
    helper->is_busy = helper->has_thread;
    if (helper->has_thread)
        sem_post(&helper->has_task);
    else
        task(context);
}

void helper_wait(struct helper *helper)
{
    if (helper->is_busy)
        await(&helper->is_done);
    helper->is_busy = false;
}

void helper_deinit(struct helper *helper)
{
    helper_wait(helper);
    helper->task = NULL;
    if (helper->has_thread) {
        sem_post(&helper->has_task);
        pthread_join(helper->thread, NULL);
    }
    helper->has_thread = false;
}
