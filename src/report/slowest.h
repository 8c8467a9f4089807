/* Answers `graft view --slowest`. */
#pragma once

#include "report/timeline_view.h"

/* Prints the longest calls of the functions that match the filter's pattern, or of any if it has none. Each comes with
 * its callers, and with its subtree, which the filter's `depth` and `min_time` cut. */
struct error *print_slowest(const struct call_trace *trace, const struct view_options *options);
