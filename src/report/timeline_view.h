/* What `graft view` shows of a `calls` recording: the calls and returns of all threads in the order of time, one a
 * line, indented by their depth. */
#pragma once

#include "report/trace_names.h"

/* Leaves out the first `skip` lines, and prints at most `limit` of the rest to standard output. */
struct error *print_timeline(const struct trace_names *names, uint64_t skip, uint64_t limit);
