/* Implements the relay with two vectors of batches. When the one being filled is full, they change places. */
#include "recording/memory/relay.h"

#include <string.h>

enum {
    BATCHES_AT_ONCE = 256
};

static void pass_on(void *context)
{
    struct relay *relay = context;
    vector_for_each (batch, &relay->passing) {
        relay->sink.take(relay->sink.context, batch);
        vector_deinit(&batch->physicals);
    }
    relay->passing.count = 0;
}

static void hand_over(struct relay *relay)
{
    worker_thread_wait(&relay->thread);
    batch_vector emptied = relay->passing;
    relay->passing = relay->filling;
    relay->filling = emptied;
    worker_thread_start(&relay->thread, pass_on, relay);
}

static bool take_batch(void *context, const struct trace_batch *batch)
{
    struct relay *relay = context;
    vector_reserve(&relay->filling, BATCHES_AT_ONCE);
    struct trace_batch *copy = &relay->filling.items[relay->filling.count++];
    memcpy(copy, batch, offsetof(struct trace_batch, records) + batch->count * sizeof *batch->records);
    copy->physicals = (address_vector){0};
    vector_for_each (physical, &batch->physicals)
        vector_push(&copy->physicals, *physical);
    if (relay->filling.count == BATCHES_AT_ONCE)
        hand_over(relay);
    return true;
}

struct trace_sink relay_sink(struct relay *relay)
{
    return (struct trace_sink){relay, take_batch, relay->sink.merged_line, relay->sink.wants_data};
}

void relay_finish(struct relay *relay)
{
    hand_over(relay);
    worker_thread_deinit(&relay->thread);
    vector_deinit(&relay->filling);
    vector_deinit(&relay->passing);
}
