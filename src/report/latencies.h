/* How long a set of calls took: a histogram with the buckets of recording/calls/latency.h, in nanoseconds. It keeps
 * only the buckets that are used, since a call tree has a histogram for each of its nodes. A zeroed histogram is empty.
 */
#pragma once

#include <stdint.h>

struct latencies {
    uint64_t longest; /* exact */
    uint64_t calls;
    uint64_t *buckets; /* sorted; each is its number, above the bits of its count */
    uint32_t count;
    uint32_t capacity;
};

/* Adds `calls` calls that took `duration` each. */
void latencies_add(struct latencies *latencies, uint64_t duration, uint64_t calls);
void latencies_merge(struct latencies *latencies, const struct latencies *other);

/* A percentile is the least duration that so many of a hundred calls did not exceed. All are zero without calls. */
struct latency_figures {
    uint64_t p50;
    uint64_t p99;
    uint64_t max;
};

struct latency_figures latencies_figures(const struct latencies *latencies);

void latencies_deinit(struct latencies *latencies);
