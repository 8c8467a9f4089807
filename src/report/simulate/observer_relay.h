/* Runs an observer of the machine in a thread of its own, as recording/memory/relay.h does for a sink. */
#pragma once

#include "base/threads/worker.h"
#include "report/simulate/misses.h"

/* A simulated batch with its own copy of the records. That copy has no physical addresses. */
struct observed_batch {
    struct trace_batch trace;
    struct simulated_batch simulated;
};

typedef VECTOR(struct observed_batch) observed_batch_vector;

/* To start, set `observer` in a zeroed relay. That observer may read neither the machine nor what decoding changes. */
struct observer_relay {
    struct machine_observer observer;
    struct worker_thread thread;
    observed_batch_vector filling; /* copies of the batches that have come in */
    observed_batch_vector passing; /* those that the other thread is giving to the observer */
};

/* Returns the observer that feeds the relay. */
struct machine_observer observer_relay_input(struct observer_relay *relay);

/* Waits until the observer has taken every batch, and frees the relay. */
void observer_relay_finish(struct observer_relay *relay);
