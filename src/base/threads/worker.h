/* A second thread, for one task at a time, while its owner prepares the next. A zeroed helper is idle. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

typedef void helper_task(void *context);

struct helper {
    pthread_t thread; /* it stays between tasks, since a new one would start on its owner's core */
    sem_t has_task;
    sem_t is_done;
    helper_task *task; /* NULL ends the thread */
    void *context;
    bool has_thread;
    bool is_busy;
};

/* Waits for the last task, and starts this one; or does it, if there is no thread to be had. */
void helper_start(struct helper *helper, helper_task *task, void *context);

void helper_wait(struct helper *helper);

/* Waits, and ends the thread. */
void helper_deinit(struct helper *helper);
