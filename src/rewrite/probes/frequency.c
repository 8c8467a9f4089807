/* A backward branch is guessed to be likely, and one into a cold fragment rare. Frequencies come from pushing one
 * call's flow through the graph for a few rounds. */
#include "rewrite/probes/frequency.h"

#include "base/memory.h"

#define RARE 0.01F
#define TAKEN_BACKWARDS 0.7F
#define TAKEN_FORWARDS 0.15F /* compilers make the likely path fall through, and do so surely with a profile */

enum {
    ROUNDS = 6 /* about how often a loop is taken to run */
};

static bool is_in_main_fragment(const struct program *program, const struct graph *graph, uint64_t address)
{
    return fragment_holds(function_first_fragment(program, graph->function), address);
}

float guess_probability(const struct program *program, const struct graph *graph, const struct block *block,
                        uint32_t index)
{
    if (block->flow != X86_BRANCH)
        return 1.0F / (float)block->edge_count;
    float taken = block->target <= block->address ? TAKEN_BACKWARDS : TAKEN_FORWARDS;
    if (is_in_main_fragment(program, graph, block->address) && !is_in_main_fragment(program, graph, block->target))
        taken = RARE;
    return index == 0 ? taken : 1 - taken;
}

float *guess_frequencies(const struct program *program, const struct graph *graph)
{
    float *frequencies = allocate(graph->blocks.count, sizeof *frequencies);
    float *arriving = allocate(graph->blocks.count, sizeof *arriving);
    for (uint32_t i = 0; i < graph->blocks.count; i++)
        arriving[i] = graph->blocks.items[i].address == graph->function->address ? 1 : RARE * RARE;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        for (uint32_t i = 0; i < graph->blocks.count; i++) {
            const struct block *block = &graph->blocks.items[i];
            const struct edge *edges = block_edges(graph, block);
            float flow = arriving[i];
            arriving[i] = 0;
            frequencies[i] += flow;
            for (uint32_t edge = 0; flow > 1e-9F && edge < block->edge_count; edge++)
                if (edges[edge].block != NO_INDEX)
                    arriving[edges[edge].block] += flow * guess_probability(program, graph, block, edge);
        }
    }
    free(arriving);
    return frequencies;
}
