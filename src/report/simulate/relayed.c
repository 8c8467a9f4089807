/* Copies the used part of each batch into a relay, and gives the copies to their consumer. */
#include "report/simulate/relayed.h"

#include <string.h>

/* A simulated batch with its own copy of the records. */
struct observed_batch {
    struct trace_batch trace;
    struct simulated_batch simulated;
};

static void copy_records(const struct trace_batch *batch, struct trace_batch *copy)
{
    memcpy(copy, batch, offsetof(struct trace_batch, records) + batch->count * sizeof *batch->records);
    copy->physicals = (address_vector){0};
}

static bool send_records(void *relay, const struct trace_batch *batch)
{
    struct trace_batch *copy = relay_add(relay);
    copy_records(batch, copy);
    vector_for_each (physical, &batch->physicals)
        vector_push(&copy->physicals, *physical);
    return true;
}

static void receive_records(void *context, void *item)
{
    const struct trace_sink *sink = context;
    struct trace_batch *batch = item;
    sink->take(sink->context, batch);
    vector_deinit(&batch->physicals);
}

struct trace_sink relayed_sink(struct trace_sink *sink, struct relay *relay)
{
    *relay = (struct relay){sizeof(struct trace_batch), receive_records, sink};
    return (struct trace_sink){relay, send_records, sink->merged_line, sink->wants_data};
}

static void send_simulated(void *relay, const struct simulated_batch *batch)
{
    struct observed_batch *copy = relay_add(relay);
    copy_records(batch->trace, &copy->trace);
    memcpy(&copy->simulated, batch,
           offsetof(struct simulated_batch, misses) + batch->miss_count * sizeof *batch->misses);
    copy->simulated.trace = &copy->trace;
}

static void receive_simulated(void *context, void *item)
{
    const struct machine_observer *observer = context;
    const struct observed_batch *batch = item;
    observer->take(observer->context, &batch->simulated);
}

struct machine_observer relayed_observer(struct machine_observer *observer, struct relay *relay)
{
    *relay = (struct relay){sizeof(struct observed_batch), receive_simulated, observer};
    struct machine_observer sender = *observer;
    sender.context = relay;
    sender.take = send_simulated;
    return sender;
}
