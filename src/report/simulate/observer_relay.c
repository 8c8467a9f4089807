/* Implements the relay with two vectors of batches. When the one being filled is full, they change places. */
#include "report/simulate/observer_relay.h"

#include <string.h>

enum {
    BATCHES_AT_ONCE = 256
};

static void pass_on(void *context)
{
    struct observer_relay *relay = context;
    vector_for_each (batch, &relay->passing)
        relay->observer.take(relay->observer.context, &batch->simulated);
    relay->passing.count = 0;
}

static void hand_over(struct observer_relay *relay)
{
    worker_thread_wait(&relay->thread);
    observed_batch_vector emptied = relay->passing;
    relay->passing = relay->filling;
    relay->filling = emptied;
    worker_thread_start(&relay->thread, pass_on, relay);
}

static void take_batch(void *context, const struct simulated_batch *batch)
{
    struct observer_relay *relay = context;
    const struct trace_batch *trace = batch->trace;
    vector_reserve(&relay->filling, BATCHES_AT_ONCE);
    struct observed_batch *copy = &relay->filling.items[relay->filling.count++];
    memcpy(&copy->trace, trace, offsetof(struct trace_batch, records) + trace->count * sizeof *trace->records);
    memcpy(&copy->simulated, batch,
           offsetof(struct simulated_batch, misses) + batch->miss_count * sizeof *batch->misses);
    copy->trace.physicals = (address_vector){0};
    copy->simulated.trace = &copy->trace;
    if (relay->filling.count == BATCHES_AT_ONCE)
        hand_over(relay);
}

struct machine_observer observer_relay_input(struct observer_relay *relay)
{
    struct machine_observer input = relay->observer;
    input.context = relay;
    input.take = take_batch;
    return input;
}

void observer_relay_finish(struct observer_relay *relay)
{
    hand_over(relay);
    worker_thread_deinit(&relay->thread);
    vector_deinit(&relay->filling);
    vector_deinit(&relay->passing);
}
