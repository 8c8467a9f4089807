/* A relay passes items of one size, in order, to a function that runs in another thread. So making the items and using
 * them take a core each. Only the thread that makes them may call these functions. */
#pragma once

#include "base/threads/worker.h"

#include <stddef.h>

struct relay_items {
    unsigned char *bytes;
    size_t count;
};

/* To start, set the first three fields in a zeroed relay. It must not move until relay_finish. */
struct relay {
    size_t item_size;
    void (*take)(void *context, void *item); /* the item is valid only during the call */
    void *context;
    struct worker_thread thread;
    struct relay_items filling;
    struct relay_items passing; /* those that the other thread is taking */
};

/* Returns room for one more item, which the caller must fill before it calls the relay again. */
void *relay_add(struct relay *relay);

/* Waits until every item has been taken, and frees the relay. */
void relay_finish(struct relay *relay);
