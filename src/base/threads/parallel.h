/* Runs the iterations of a loop on all cores. */
#pragma once

#include <stddef.h>

enum {
    PARALLEL_MAX_WORKERS = 64
};

/* One iteration. `worker` numbers the thread that runs it, and is below PARALLEL_MAX_WORKERS. No two tasks run with the
 * same number at once, so it can index per-thread state that needs no lock. */
typedef void parallel_task(void *context, size_t index, size_t worker);

/* Runs `task` for every index below `count`, in no particular order, and returns when all are done. */
void parallel_for(size_t count, parallel_task *task, void *context);
