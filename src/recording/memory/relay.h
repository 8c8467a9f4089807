/* A relay passes batches of records on to a sink in another thread, so that decoding a trace and using it take a core
 * each. */
#pragma once

#include "base/threads/worker.h"
#include "recording/memory/records.h"

typedef VECTOR(struct trace_batch) batch_vector;

/* To start, set `sink` in a zeroed relay. That sink runs beside the decoder, so it may not read what decoding changes.
 * It cannot stop the replay either: its result is ignored. */
struct relay {
    struct trace_sink sink;
    struct worker_thread thread;
    batch_vector filling; /* copies of the batches that have come in */
    batch_vector passing; /* those that the other thread is giving to the sink */
};

/* Returns the sink that feeds the relay. */
struct trace_sink relay_sink(struct relay *relay);

/* Waits until the sink has taken every batch, and frees the relay. */
void relay_finish(struct relay *relay);
