/* Guesses each branch's odds from the compiler's layout. A block's edges share a pull that the block's own arc gives
 * up, so the guess says how flow divides, and nothing about how much there is. */
#include "rewrite/profile/inference.h"

static const double ODDS_WEIGHT = 0.4;  /* how many observations the guess of a branch's odds is worth */
static const double FORWARD_ODDS = 0.5; /* that a forward branch is taken, against falling through */
static const double BACKWARD_ODDS = 1.5;
static const double ERROR_ODDS = 0.01; /* of an edge into a cold fragment, or to a call that does not return */

/* The prior odds of this edge, relative to the block's other edges. */
static double guess_odds(const struct program *program, const struct graph *graph, const struct block *block,
                         const struct edge *edge)
{
    const struct block *next = edge->block == NO_INDEX ? NULL : &graph->blocks.items[edge->block];
    if (next && ((x86_suspends(next->flow) && block_edges(graph, next)->block == NO_INDEX) ||
                 (program_fragment_at(program, next->address) != function_first_fragment(program, graph->function) &&
                  program_fragment_at(program, next->address) != program_fragment_at(program, block->address))))
        return ERROR_ODDS;
    if (block->flow != X86_BRANCH || edge != block_edges(graph, block))
        return 1;
    return next && next <= block ? BACKWARD_ODDS : FORWARD_ODDS;
}

arc_vector graph_arcs(const struct program *program, const struct graph *graph)
{
    arc_vector arcs = {0};
    for (uint32_t i = 0; i < graph->blocks.count; i++) {
        const struct block *block = &graph->blocks.items[i];
        vector_push(&arcs, (struct arc){start_node(i), start_node(i) + 1, block->edge_count ? -ODDS_WEIGHT : 0});
    }
    for (uint32_t i = 0; i < graph->blocks.count; i++) {
        const struct block *block = &graph->blocks.items[i];
        size_t first = arcs.count;
        double total = 0;
        for (const struct edge *edge = block_edges(graph, block); edge < block_edges(graph, block) + block->edge_count;
             edge++) {
            vector_push(&arcs, (struct arc){start_node(i) + 1, start_node(edge->block),
                                            guess_odds(program, graph, block, edge)});
            total += vector_last(&arcs)->pull;
        }
        for (size_t arc = first; arc < arcs.count; arc++)
            arcs.items[arc].pull *= ODDS_WEIGHT / total;
    }
    return arcs;
}
