/* Finds the functions that make some MPI ranks slower than others. */
#pragma once

#include "report/call_tree.h"

/* How a function's self time varies over the ranks. A rank in which it did not run counts as zero. */
struct spread {
    uint64_t excess; /* the sort key, ~(highest - mean), so that the largest excess sorts first */
    uint64_t lowest;
    uint64_t highest;
    uint64_t mean;
    uint32_t ranks; /* how many ranks it ran in */
    uint32_t slowest_rank;
    uint32_t function;
};

typedef VECTOR(struct spread) spread_vector;

/* Returns each function's spread, the most uneven first; none if there are fewer than two ranks. The tree must have
 * been grouped by rank. The caller frees the vector. */
spread_vector find_imbalance(const struct call_tree *tree);
