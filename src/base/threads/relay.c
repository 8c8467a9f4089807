/* Implements the relay with two arrays of items. When the one being filled is full, they change places. */
#include "base/threads/relay.h"

#include "base/memory.h"

#include <stdlib.h>

enum {
    ITEMS_AT_ONCE = 256
};

static void pass_on(void *context)
{
    struct relay *relay = context;
    for (size_t i = 0; i < relay->passing.count; i++)
        relay->take(relay->context, relay->passing.bytes + i * relay->item_size);
}

static void hand_over(struct relay *relay)
{
    worker_thread_wait(&relay->thread);
    struct relay_items emptied = {relay->passing.bytes};
    relay->passing = relay->filling;
    relay->filling = emptied;
    worker_thread_start(&relay->thread, pass_on, relay);
}

void *relay_add(struct relay *relay)
{
    if (relay->filling.count == ITEMS_AT_ONCE)
        hand_over(relay);
    if (!relay->filling.bytes)
        relay->filling.bytes = allocate(ITEMS_AT_ONCE, relay->item_size);
    return relay->filling.bytes + relay->filling.count++ * relay->item_size;
}

void relay_finish(struct relay *relay)
{
    if (relay->filling.count)
        hand_over(relay);
    worker_thread_deinit(&relay->thread);
    free(relay->filling.bytes);
    free(relay->passing.bytes);
}
