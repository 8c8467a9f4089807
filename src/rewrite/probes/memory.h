/* The probes of a `memory` recording. */
#pragma once

#include "recording/memory/memory_format.h"
#include "rewrite/plan/plan.h"

/* What one function adds to the module's description. */
struct memory_tracing {
    VECTOR(struct trace_run) runs;
    VECTOR(struct trace_step) steps;
};

/* Adds probes to a plain copy, whose graph was lifted for WORLD_OPEN. Safe beside other functions. */
void add_memory_probes(const struct program *program, const struct graph *graph, const struct memory_options *options,
                       struct plan_function *function, struct memory_tracing *tracing);

/* Numbers the segments and describes the module. The numbers start at `*next_number`, which is advanced; without one,
 * where the file's build ID says. Frees each function's tracing. */
struct error *finish_memory_tracing(struct plan *plan, struct memory_tracing *tracings, uint32_t *next_number);
