/* Finds the functions that make some MPI ranks, or some threads of a process, slower than the others.
 *
 * All ranks are compared. Threads are compared in *teams*: those that spend their time below the same outermost
 * function, as a pool's workers do. A function's spread is over all teams in which it ran, so a worker that got no task
 * counts as zero, and a thread with another job does not count. Nor does a team of idle threads. */
#pragma once

#include "report/call_tree.h"

/* How a function's self weight varies over the *members*, which are ranks or threads. */
struct spread {
    uint64_t key; /* ~(highest - mean), so that the largest excess sorts first */
    uint64_t lowest;
    uint64_t highest;
    uint64_t mean;
    uint32_t members;
    uint32_t slowest; /* an index into the tree's `threads`: the slowest member, or one of its threads */
    uint32_t function;
};

typedef VECTOR(struct spread) spread_vector;

/* Returns the spreads over two members or more, the most uneven first; for threads, those of each process. `members` is
 * GROUP_BY_RANK or GROUP_BY_THREAD, and the tree must be finished, and grouped no more coarsely than that. The caller
 * frees the vector. */
spread_vector find_imbalance(const struct call_tree *tree, enum grouping members);

/* Sets `is_idle` in each thread that only waits, and `idle_self` in its nodes. The tree must not be grouped yet. */
void mark_idle_threads(struct call_tree *tree);
