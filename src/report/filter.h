/* A *filter* cuts a recording down to what the user asked about. A zeroed filter keeps everything. */
#pragma once

#include <regex.h>
#include <stdbool.h>
#include <stdint.h>

struct filter {
    uint64_t thread;         /* the ID of the only thread to keep */
    const regex_t *function; /* keeps the calls of matching functions, and what they call; borrowed */
    uint64_t from;           /* the *window*, in nanoseconds since the recording's start */
    uint64_t until;          /* the first time after the window; zero if the window has no end */
    uint64_t min_time;       /* leaves out shorter calls */
    uint64_t depth;          /* keeps this many levels of calls */
};

static inline bool filter_has_window(const struct filter *filter)
{
    return filter->from || filter->until;
}

static inline bool filter_is_set(const struct filter *filter)
{
    return filter->thread || filter->function || filter_has_window(filter) || filter->min_time || filter->depth;
}
