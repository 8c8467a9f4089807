/* Makes a trace of sample sets. A stack frame opens at the first sample that has it, and closes after the last in a
 * row, so its times are good to a period. One call may show as several, since all frames close where a thread has no
 * samples. And several may show as one, if no sample fell between them. */
#pragma once

#include "report/call_trace.h"

struct sampled_track {
    const struct sample_set *set;
    VECTOR(struct sampled_moment) moments; /* under all the names that the thread had */
    const uint32_t *numbers;               /* the tree's node for each of the set's */
};

/* It must stay at one address. */
struct sample_trace {
    struct call_trace trace;
    VECTOR(struct sampled_track) tracks; /* in the order of the trace's threads */
    VECTOR(uint32_t *) numbers;          /* by set */
};

/* Adds the sets to `tree`, which must not be grouped afterwards. The sets must have times and be aligned. All three
 * arguments are borrowed. */
void sample_trace_init(const sample_set_vector *sets, struct call_tree *tree, const struct filter *filter,
                       struct sample_trace *trace);
void sample_trace_deinit(struct sample_trace *trace);
