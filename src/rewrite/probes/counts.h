/* The probes of a `counts` recording. */
#pragma once

#include "rewrite/plan/plan.h"

/* What one function adds to the module's description. */
struct counting {
    byte_buffer description;
    uint32_t counter_count;
    uint32_t site_count;
};

/* Adds probes to a plain copy, whose graph was lifted for WORLD_OPEN. Safe beside other functions. */
void add_counting_probes(const struct program *program, const struct graph *graph, bool is_exact,
                         struct plan_function *function, struct counting *counting);

/* Numbers the counters and describes the module, once the plan has its patches. Frees each function's counting. */
void finish_counting(struct plan *plan, struct counting *countings, bool is_exact);
