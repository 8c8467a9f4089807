/* Computes a histogram of reuse distances. The reuse distance of an access is the number of other cache lines that were
 * touched since its line's last use. A fully associative LRU cache of N lines hits exactly when that is below N. */
#pragma once

#include "base/map.h"
#include "base/vector.h"

enum {
    REUSE_BUCKETS = 33
};

/* One line in the list. Its neighbours are indexes into `nodes`, or NO_INDEX. */
struct reuse_node {
    uint32_t newer;
    uint32_t older;
    uint32_t bucket; /* the one in which a use of the line would count now */
};

/* Bucket 0 counts distance zero, and bucket k counts those from 2^(k-1) to below 2^k. A line's first use counts in
 * none. A zeroed stack is empty.
 *
 * The lines form a list, the most recently used first, so a line's position is its distance. A use moves a line to the
 * front. That pushes only the last line of each nearer bucket into the next, so it costs the logarithm of the
 * distance. */
struct reuse_stack {
    uint64_t counts[REUSE_BUCKETS];
    struct map places; /* by line: an index into `nodes`, plus one */
    VECTOR(struct reuse_node) nodes;
    uint32_t bucket_ends[REUSE_BUCKETS]; /* the last node of each full bucket; that of bucket 0 is the list's head */
    uint32_t oldest;                     /* the list's tail */
    uint64_t latest_plus_one;            /* the line that was used last, plus one */
};

/* Counts a use of `line`, which is an address divided by the size of a line. */
void reuse_add(struct reuse_stack *stack, uint64_t line);
void reuse_deinit(struct reuse_stack *stack);
