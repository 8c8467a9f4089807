/* Turns a trace's slices into the data from which assets/timeline.js draws the HTML report's timeline, and from which
 * assets/range.js computes the figures of a range. */
#pragma once

#include "report/page/slices.h"

#include <jansson.h>

/* Returns a new object. `trace` is the one that was sliced. `whole` is the tree of the same recording's report, which
 * knows the idle threads. `grouping` is that of the flame graph. */
json_t *timeline_chart_json(const struct call_trace *trace, const struct slices *slices, const struct call_tree *whole,
                            enum grouping grouping);
