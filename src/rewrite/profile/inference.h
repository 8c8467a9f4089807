/* Flow inference: finds the likeliest counts of a function's blocks and edges from partial knowledge.
 *
 * The graph becomes a network for circulation.h, with an arc for each block and each edge. At first the arcs hold only
 * a weak guess of each branch's odds. The caller adds what it knows to their pull and cost, adds arcs for the places
 * where control enters and leaves, and solves. Private to this folder. */
#pragma once

#include "rewrite/profile/circulation.h"
#include "rewrite/program/graph.h"

/* The node at which a block starts; its end is the next node. For NO_INDEX this is node zero, the outside. */
static inline uint32_t start_node(uint32_t block)
{
    return block == NO_INDEX ? 0 : 2 * block + 1;
}

/* Returns an arc for each block, followed by one for each edge, both in the graph's order. */
arc_vector graph_arcs(const struct program *program, const struct graph *graph);
