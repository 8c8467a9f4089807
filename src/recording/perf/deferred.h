/* Joins deferred call chains to their samples. From Linux 6.19 on, the kernel can put off walking the user's stack
 * until the thread returns from the kernel. The sample's call chain then ends in a marker and a *cookie*, and the rest
 * follows in a record of its own that has the same cookie. Several samples may share one. */
#pragma once

#include "recording/perf/perf_file.h"

enum {
    EVENT_DEFERRED_CHAIN = 22 /* PERF_RECORD_CALLCHAIN_DEFERRED */
};

/* The samples that wait for their call chains. To start, set `visitor` in a zeroed one. */
struct deferred_samples {
    const struct perf_visitor *visitor;
    struct map by_cookie; /* a pointer to a vector of samples, or zero once they are delivered */
};

/* Passes a sample to the visitor, now or when its call chain comes. `body` is what `sample` was parsed from. */
void deferred_take_sample(struct deferred_samples *deferred, const struct perf_event_attr *attributes, struct span body,
                          const struct perf_sample *sample);

/* Takes the body of an EVENT_DEFERRED_CHAIN. Returns false if it is too short. */
bool deferred_take_chain(struct deferred_samples *deferred, struct span body);

/* Delivers the samples whose call chains never came, as cut ones, and frees everything. */
void deferred_finish(struct deferred_samples *deferred);
