/* Counting for dispatches that share a jump table. Private to this folder.
 *
 * An interpreter has hundreds of dispatches through one table. Counting on their edges would take a clone of the
 * table for each, and a counting block for each entry of each clone. So each has a row of counters instead, one for
 * each entry, and counts by its index:
 *
 *     incq  row-table(%base,%index,8)
 */
#pragma once

#include "rewrite/plan/plan.h"

/* The block's jump table if it shares that with another dispatch, and can count by index; otherwise NULL. */
const struct jump_table *shared_table_of(const struct graph *graph, uint32_t block);

/* Adds the probe to the block's dispatch. Its row starts at the function's counter number `first`. */
void count_by_index(const struct graph *graph, uint32_t block, uint32_t first, struct plan_function *function);
