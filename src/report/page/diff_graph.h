/* The data of a differential flame graph, which assets/diff.js draws. */
#pragma once

#include "report/diff/diff.h"

/* Returns the stacks of both sides as one graph, with each stack frame's weight on each. Where the recordings have no
 * stacks, a function stands below its file. */
json_t *diff_graph_json(const struct diff *diff);
