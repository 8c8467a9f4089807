/* The probes of a `memory` recording.
 *
 * Logging each access would be slow. Instead the code is cut into runs: straight-line pieces whose addresses all
 * follow from a few register values. The module's description lists each run's steps, which are its fetches and
 * accesses. A probe logs only the run's number and those values, and the reader works out the addresses.
 *
 * Probes append to the thread's buffer without looking whether there is room. Separate checks do that, often enough
 * that the spare bytes at the buffer's end cannot overflow. When the buffer is full, a check calls the runtime's
 * slow path, which hands it on and gives the thread an empty one. recording/memory/memory_format.h has the formats. */
#pragma once

#include "recording/memory/memory_format.h"
#include "rewrite/plan/plan.h"

struct allocators;

/* What one function adds to the module's description. */
struct memory_tracing {
    VECTOR(struct trace_run) runs;
    VECTOR(struct trace_step) steps;
};

/* Adds probes to a plain copy, whose graph was lifted for WORLD_OPEN, and appends to `tracing`, which starts zeroed.
 * `is_within` if --within names the function. Different threads may do so for different functions. */
void add_memory_probes(const struct plan *plan, const struct graph *graph, bool is_within,
                       const struct allocators *allocators, struct plan_function *function,
                       struct memory_tracing *tracing);

/* Numbers the runs and writes the module's description. The numbers start at `*next_number`, which is advanced; if
 * that pointer is NULL, they start at a hash of the file's build ID. `tracings` has an element for each of the
 * plan's functions; this frees what they hold, but not the array. */
struct error *finish_memory_tracing(struct plan *plan, struct memory_tracing *tracings, uint32_t *next_number);
