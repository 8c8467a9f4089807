/* A *filter* cuts a recording down to what the user asked about. A zeroed filter keeps everything. track.h applies one
 * to steps; this file, to a tree that has only totals. */
#pragma once

#include "report/call_tree.h"

#include <regex.h>

struct filter {
    uint64_t thread;          /* the ID of the only thread to keep */
    const regex_t *function;  /* keeps the calls of matching functions, and what they call; borrowed */
    uint64_t from;            /* the *window*, in nanoseconds since the recording's start */
    uint64_t until;           /* the first time after the window; zero if the window has no end */
    uint64_t min_time;        /* leaves out shorter calls */
    uint64_t depth;           /* keeps this many levels of calls */
    uint64_t skip;            /* for an export of memory: leaves out so many records of each thread */
    uint64_t limit;           /* and takes so many; zero for all */
    bool counts_instructions; /* those two count instructions, and not records */
};

static inline bool filter_has_window(const struct filter *filter)
{
    return filter->from || filter->until;
}

static inline bool filter_is_set(const struct filter *filter)
{
    return filter->thread || filter->function || filter_has_window(filter) || filter->min_time || filter->depth;
}

/* Tells which functions of a tree match a pattern, and tries each name only once. To start, set `pattern` in a zeroed
 * matcher; NULL matches all. */
struct function_matcher {
    const regex_t *pattern;
    VECTOR(uint8_t) verdicts; /* by function: zero until it is tried, and then one more than whether it matches */
};

bool function_matches(struct function_matcher *matcher, const struct call_tree *tree, uint32_t function);
void function_matcher_deinit(struct function_matcher *matcher);

/* Applies the filter's thread, pattern and depth to a tree that is not yet finished. The weight of what lies too deep
 * goes to its caller. */
void call_tree_filter(struct call_tree *tree, const struct filter *filter);

/* Removes the functions that no node refers to, so that no export names them. The others get new indexes, and no more
 * may be added. */
void call_tree_drop_unused_functions(struct call_tree *tree);

/* Says in a sentence what the filter left out of the tree's recording. The caller frees the result. */
char *describe_filtered(const struct call_tree *tree, const struct filter *filter);
