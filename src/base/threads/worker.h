/* A worker thread runs one task at a time in the background, while its owner prepares the next.
 *
 * A zeroed struct worker_thread is idle; the thread is created for the first task. Only the owner may call these
 * functions, and the struct must not move until worker_thread_deinit. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

typedef void worker_task(void *context);

struct worker_thread {
    pthread_t thread; /* kept between tasks, since a new thread would start on its owner's core */
    sem_t has_task;
    sem_t is_done;
    worker_task *task; /* NULL tells the thread to end */
    void *context;
    bool has_thread;
    bool is_busy; /* a task was started, and the owner has not yet waited for it */
};

/* Waits for the previous task, and starts this one. If no thread can be created, runs the task before it returns. */
void worker_thread_start(struct worker_thread *worker, worker_task *task, void *context);

/* Waits until the last task that was started is done. */
void worker_thread_wait(struct worker_thread *worker);

/* Waits for the last task, and ends the thread. */
void worker_thread_deinit(struct worker_thread *worker);
