/* Reuse distances: how many other lines were touched since a line's last use. */
#pragma once

#include "base/map.h"
#include "base/vector.h"

enum {
    REUSE_BUCKETS = 33
};

struct reuse_node {
    uint32_t newer;
    uint32_t older;
    uint32_t bucket;
};

/* Bucket 0 counts distance zero, and bucket k those from 2^(k-1) to below 2^k. A zeroed stack is empty.
 *
 * The lines form a list, the latest first. Only the last line of each bucket changes its bucket at a use, so that
 * costs the logarithm of the distance. */
struct reuse_stack {
    uint64_t counts[REUSE_BUCKETS];
    struct map places; /* plus one, by line */
    VECTOR(struct reuse_node) nodes;
    uint32_t bucket_ends[REUSE_BUCKETS]; /* the first is the latest line */
    uint32_t oldest;
    uint64_t latest_plus_one;
};

void reuse_add(struct reuse_stack *stack, uint64_t line);
void reuse_deinit(struct reuse_stack *stack);
