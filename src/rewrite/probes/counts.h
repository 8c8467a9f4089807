/* The probes of a `counts` recording. They count how often each edge of the control-flow graph is taken, and where
 * each indirect branch goes. The counters lie in the counter file, which the runtime maps into .graft.bss.
 *
 * Probes are added to each function on its own, with counters numbered from zero. finish_counting then numbers them
 * across the file. */
#pragma once

#include "rewrite/plan/plan.h"

/* What one function adds to the module's description. */
struct counting {
    byte_buffer description; /* its graph, from module_put_graph */
    uint32_t counter_count;
    uint32_t site_count; /* of indirect branches whose targets are counted */
};

/* Adds probes to a plain copy, whose graph was lifted for WORLD_OPEN, and fills in `counting`. Different threads may
 * do so for different functions. */
void add_counting_probes(const struct program *program, const struct graph *graph, bool is_exact,
                         struct plan_function *function, struct counting *counting);

/* Numbers the counters and writes the module's description. The plan must have its patches. `countings` has an
 * element for each of its functions; this frees what they hold, but not the array. */
void finish_counting(struct plan *plan, struct counting *countings, bool is_exact);
