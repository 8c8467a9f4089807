/* Creates and frees a plan. patches.c has plan_patches. */
#include "rewrite/plan/plan.h"

#include "base/memory.h"

void plan_init(const struct program *program, size_t function_count, struct plan *plan)
{
    *plan = (struct plan){.program = program};
    plan->functions.items = allocate(function_count, sizeof *plan->functions.items);
    plan->functions.count = plan->functions.capacity = function_count;
}

void plan_deinit(struct plan *plan)
{
    vector_for_each (function, &plan->functions)
        plan_function_deinit(function);
    vector_deinit(&plan->functions);
    vector_deinit(&plan->patches);
    provenance_deinit(&plan->provenance);
    vector_deinit(&plan->runtime.description);
    vector_deinit(&plan->runtime.prototypes);
    vector_deinit(&plan->runtime.identities);
    vector_deinit(&plan->runtime.runs);
    vector_deinit(&plan->runtime.steps);
}
