/* Recovers all of a function's counts from the few edges that have counters. module.h explains why that is possible. */
#pragma once

#include "recording/counts/module.h"

/* Fills in the counts of the edges that have no counter, then those of the blocks, and then the function's `calls` and
 * `instructions`. The counts of blocks and the totals must be zero before. */
void solve_flow(struct counted_function *function);
