/* The probes of a `calls` recording. Each event names its frame by where the return address lies, so the reader can
 * tell which frames an exception, a longjmp or a switch of stacks has left. */
#pragma once

#include "rewrite/plan/plan.h"

/* Adds probes to a plain copy, whose graph was lifted for WORLD_OPEN. Safe beside other functions. */
void add_call_probes(const struct program *program, const struct graph *graph, bool takes_stacks,
                     struct plan_function *function);

/* Describes the module, once the plan has its patches. */
void finish_call_tracing(struct plan *plan);
