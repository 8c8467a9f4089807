/* Notes until when each recorded thread lives. A thread whose last event is a tail call that no probe sees return has
 * spent the rest of its life in that call, and nothing in the process is told of its end. So Graft looks for the
 * threads every few milliseconds while the command runs, and afterwards ends such streams with one more event. */
#pragma once

#include "base/map.h"
#include "base/vector.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

struct watched_thread {
    char *path; /* of its file */
    pid_t id;
    uint64_t stack_start; /* for a process's first thread, which outlasts an exec and may be a zombie; or zero */
    uint64_t last_seen;   /* in nanoseconds since 1970 */
    bool has_ended;
};

/* The struct must not move between its start and its finish. */
struct thread_ends {
    const char *folder;
    VECTOR(struct watched_thread) threads;
    struct map known; /* has the hashes of the names of their files */
    pthread_t watcher;
    sem_t must_stop;
    bool is_watching;
};

/* Starts to watch the threads that write into the recording. If that cannot be done, no end is noted. */
void thread_ends_start(const char *folder, struct thread_ends *ends);

/* Stops watching, adds the last events for the processes that have ended, and frees everything. */
void thread_ends_finish(struct thread_ends *ends);
