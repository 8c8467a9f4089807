/* Solves a function's flow equations: what flows into a block flows out of it. */
#include "recording/counts/flow.h"

#include "base/memory.h"
#include "base/numbers.h"

/* What is known so far about the flow through one block. */
struct balance {
    uint64_t surplus;       /* known inflow less known outflow, modulo 2^64 */
    uint32_t unknown_count; /* how many of its edges have no count yet */
    uint32_t unknown_edges; /* the XOR of their numbers, which is the number of the last when only one is left */
};

static void add_flow(struct balance *balances, const struct counted_edge *edge)
{
    if (edge->to != NO_INDEX)
        balances[edge->to].surplus += edge->count;
    if (edge->from != NO_INDEX)
        balances[edge->from].surplus -= edge->count;
}

static void toggle_unknown(struct balance *balances, const struct counted_edge *edge, uint32_t number, bool is_added)
{
    const uint32_t ends[] = {edge->from, edge->to};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        if (ends[i] != NO_INDEX) {
            balances[ends[i]].unknown_count += is_added ? 1 : UINT32_MAX;
            balances[ends[i]].unknown_edges ^= number;
        }
    }
}

/* Computes the edges that have no counter. They form a forest, so some block always has only one unknown edge, whose
 * count follows from its balance. Solving that edge may leave its other end with only one, and so on. */
static void derive_edges(struct counted_function *function)
{
    struct balance *balances = allocate(function->blocks.count, sizeof *balances);
    for (uint32_t i = 0; i < function->edges.count; i++) {
        if (function->edges.items[i].has_counter)
            add_flow(balances, &function->edges.items[i]);
        else
            toggle_unknown(balances, &function->edges.items[i], i, true);
    }
    for (uint32_t leaf = 0; leaf < function->blocks.count; leaf++) {
        for (uint32_t block = leaf; block != NO_INDEX && balances[block].unknown_count == 1;) {
            uint32_t number = balances[block].unknown_edges;
            struct counted_edge *edge = &function->edges.items[number];
            edge->count = edge->from == block ? balances[block].surplus : -balances[block].surplus;
            add_flow(balances, edge);
            toggle_unknown(balances, edge, number, false);
            block = edge->from == block ? edge->to : edge->from;
        }
    }
    free(balances);
}

void solve_flow(struct counted_function *function)
{
    derive_edges(function);
    vector_for_each (edge, &function->edges) {
        if ((int64_t)edge->count < 0) /* the flow is inconsistent after a kill, or if threads lost increments */
            edge->count = 0;
        if (edge->to != NO_INDEX)
            function->blocks.items[edge->to].count += edge->count;
        if (edge->kind == FLOW_ENTRY && edge->target == function->address)
            function->calls += edge->count;
    }
    vector_for_each (block, &function->blocks)
        function->instructions += block->count * block->instructions;
}
