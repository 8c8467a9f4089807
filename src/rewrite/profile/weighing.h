/* From raw to a profile, a function at a time. Private to this folder. */
#pragma once

#include "rewrite/profile/raw_profile.h"

/* Fills in the graph's counts, and adds the transfers that the graph has no edges for. Any thread may call it. */
typedef void graph_weigher(const void *context, struct graph *graph, struct profile *profile);

/* For the movable functions with these numbers. */
void profile_add_graphs(struct profile *profile, const struct program *program, const index_vector *functions,
                        graph_weigher *weigh, const void *context);

/* The numbers of the movable functions that pairs come from or go to. */
index_vector functions_in_pairs(const struct program *program, const pair_count_vector *pairs);

/* The block that holds `address`, or NULL. */
struct block *graph_block_holding(const struct graph *graph, uint64_t address);
