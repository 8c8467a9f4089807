/* Passes batches on to a sink in another thread, so that reading a trace and using it take a core each. */
#pragma once

#include "base/threads/worker.h"
#include "recording/memory/records.h"

typedef VECTOR(struct trace_batch) batch_vector;

/* Set the first, and zero the rest. The sink may not stop early, nor read what the reader changes. */
struct relay {
    struct trace_sink sink;
    struct helper helper;
    batch_vector filling;
    batch_vector passing;
};

struct trace_sink relay_sink(struct relay *relay);

/* Returns when the sink has had all. Frees the relay. */
void relay_finish(struct relay *relay);
