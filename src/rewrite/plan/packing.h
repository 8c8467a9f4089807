/* Keeps a finished copy's blocks and items in about a quarter of their memory. They are most of a large plan, and the
 * emitter needs those of only one function at a time. All else in the copy stays readable. */
#pragma once

#include "base/threads/parallel.h"
#include "rewrite/plan/plan.h"

/* Packs a copy that will not be edited again. Its `blocks.items` and `items.items` become NULL. */
void plan_function_pack(struct plan_function *function);

/* Runs `task` for the index of each copy, as parallel_for does. A task can read the blocks and items of its own copy,
 * even if that is packed. */
void plan_for_each_in_parallel(const struct plan *plan, parallel_task *task, void *context);
