/* Which functions make some MPI ranks slower than others. */
#pragma once

#include "report/call_tree.h"

/* A function's self time over the ranks. */
struct spread {
    uint64_t excess; /* of the highest over the mean, negated so that the largest sorts first */
    uint64_t lowest;
    uint64_t highest;
    uint64_t mean;
    uint32_t ranks; /* in which it ran */
    uint32_t slowest_rank;
    uint32_t function;
};

typedef VECTOR(struct spread) spread_vector;

/* The tree is grouped by rank. The most uneven come first; there are none with fewer than two ranks. */
spread_vector find_imbalance(const struct call_tree *tree);
