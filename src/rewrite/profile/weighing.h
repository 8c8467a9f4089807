/* The driver that all inferred profiles share. To "weigh" a graph is to give its blocks and edges their counts.
 * The driver lifts each function, has it weighed, and adds the result to a profile. Private to this folder. */
#pragma once

#include "rewrite/profile/raw_profile.h"

/* Fills in the graph's counts, and adds to `profile` the transfers that the graph has no edges for, such as indirect
 * calls. It is called from several threads at once, each with a profile of its own. */
typedef void graph_weigher(const void *context, struct graph *graph, struct profile *profile);

/* Weighs the functions with these numbers, which must be movable, and adds their counts to the profile. */
void profile_add_graphs(struct profile *profile, const struct program *program, const index_vector *functions,
                        graph_weigher *weigh, const void *context);

/* How functions that the caller knows nothing of are weighed by their callers' counts. */
struct callee_weighing {
    struct map *calls; /* is filled before each round, for the weigher: how often each such function was called */
    double min_calls;  /* one that was called less often is left out */
};

/* As profile_add_graphs; then weighs the other functions that those call, and so on for a few rounds. */
void profile_add_graphs_and_callees(struct profile *profile, const struct program *program,
                                    const index_vector *functions, const struct callee_weighing *callees,
                                    graph_weigher *weigh, const void *context);

/* The numbers of the movable functions that hold either address of some pair. The caller frees the vector. */
index_vector functions_in_pairs(const struct program *program, const pair_count_vector *pairs);

/* The block that holds `address`, or NULL. */
struct block *graph_block_holding(const struct graph *graph, uint64_t address);
