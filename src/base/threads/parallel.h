#pragma once

#include <stddef.h>

enum {
    PARALLEL_MAX_WORKERS = 64
};

/* `worker` is below PARALLEL_MAX_WORKERS, and no two tasks run with the same one at once. */
typedef void parallel_task(void *context, size_t index, size_t worker);

/* Runs task for every index below `count`, on all cores, and returns when all are done. */
void parallel_for(size_t count, parallel_task *task, void *context);
