/* Makes the table of `graft simulate --by caller`. */
#pragma once

#include "report/miss_table.h"
#include "report/simulate/callers.h"

/* Chains are cut to their `depth` innermost functions, and those that are then alike share a row. The table points into
 * the recording, comes sorted, and needs miss_table_deinit. */
struct miss_table misses_by_caller(const struct caller_tracker *tracker, uint64_t depth);
