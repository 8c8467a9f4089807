/* What a `calls` recording leaves out on purpose, as its options asked. That is never counted as lost. */
#pragma once

#include "recording/calls/calls_format.h"

#include <jansson.h>

/* Zeroed, it says that nothing was left out. */
struct left_out {
    struct call_options options;
    uint64_t too_short;      /* calls, by --min-time */
    uint64_t outside;        /* by --within */
    uint64_t overwritten;    /* by --max-size */
    uint64_t folded;         /* calls that a summary counts, but not under their real callers */
    uint64_t folded_threads; /* threads that a summary counts together with an earlier one */
};

/* A line for each option that has had an effect, or an empty text. The caller frees the result. */
char *describe_left_out(const struct left_out *left_out);

/* Adds the keys "left_out" and "is_summary" to a report. */
void add_left_out_json(const struct left_out *left_out, json_t *report);
