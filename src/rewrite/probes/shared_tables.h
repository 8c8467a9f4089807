/* An interpreter has hundreds of dispatches through one table. Counting on their edges would take a table and a stub
 * for each, so they count by their index instead, in a row of counters. Private to this folder. */
#pragma once

#include "rewrite/plan/plan.h"

/* The block's table if it can count so; else NULL. */
const struct jump_table *shared_table_of(const struct graph *graph, uint32_t block);

/* The row starts at the function's counter number `first`, and has one for each entry. */
void count_by_index(const struct graph *graph, uint32_t block, uint32_t first, struct plan_function *function);
