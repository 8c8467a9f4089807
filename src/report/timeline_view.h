/* What `graft view` shows of a trace: the calls and returns of all threads in the order of time, one a line, indented
 * by their depth; or the slowest calls, each with what it called. All goes to standard output. */
#pragma once

#include "report/call_trace.h"

struct view_options {
    uint64_t skip;    /* leaves out this many lines first */
    uint64_t limit;   /* prints at most this many of the rest; with `slowest`, both count for each call */
    uint64_t slowest; /* how many of the longest calls to show; zero for the whole timeline */
    bool as_json;
};

struct error *print_timeline(const struct call_trace *trace, const struct view_options *options);
