/* Gives each new function its counts: copied where all its old blocks and edges were found, and inferred otherwise. */
#include "rewrite/profile/saved/stale.h"

#include "base/memory.h"
#include "rewrite/profile/inference.h"
#include "rewrite/profile/saved/match_blocks.h"
#include "rewrite/profile/weighing.h"

#include <math.h>

#define UNKNOWN_COUNT UINT64_MAX

enum {
    MIN_CALLS = 16, /* for a function without a partner to be weighed at all */
};

/* An arc that is known never to have run has this cost, against one for an arc with a known count. */
static const double COLD_COST = 50;
static const double UNSEEN_ENTRY_PULL = 0.01;

struct carrier {
    struct matching matching;
    struct map calls; /* for new functions without a partner: how often matched code calls them, by address */
    double *matched;  /* for each old function: the executed instructions of its matched blocks */
};

/* Sets the counts of a matched block's edges. Those that no old edge stands for never ran, unless some old edge was not
 * found; then they stay unknown. Returns whether all old edges were found, and lead to matched blocks. */
static bool carry_edges(const struct block_matching *blocks, const struct old_block *old, struct graph *graph)
{
    const struct block *block = &graph->blocks.items[old->partner];
    struct edge *edges = block_edges(graph, block);
    bool are_all_found = ending_flow(old->fingerprint.ending) == block->flow;
    bool are_all_matched = true;
    for (const struct transfer *transfer = old->transfers.first; transfer != old->transfers.end; transfer++) {
        const struct edge *found = is_edge(transfer) ? partner_edge(blocks, old, transfer) : NULL;
        are_all_found &= found || !is_edge(transfer);
        if (!found)
            continue;
        edges[found - edges].count = transfer->count + (found->count == UNKNOWN_COUNT ? 0 : found->count);
        are_all_matched &= found->block == NO_INDEX || blocks->new.items[found->block].partner != NO_INDEX;
    }
    for (uint32_t i = 0; are_all_found && i < block->edge_count; i++)
        edges[i].count = edges[i].count == UNKNOWN_COUNT ? 0 : edges[i].count;
    return are_all_found && are_all_matched;
}

/* Copies what is known to the graph, and marks the rest UNKNOWN_COUNT. Returns whether all old flow found its place. */
static bool carry_counts(const struct block_matching *blocks, struct graph *graph)
{
    bool is_complete = blocks->old.count;
    vector_for_each (block, &graph->blocks)
        block->count = UNKNOWN_COUNT;
    vector_for_each (edge, &graph->edges)
        edge->count = UNKNOWN_COUNT;
    vector_for_each (old, &blocks->old) {
        if (old->partner != NO_INDEX)
            graph->blocks.items[old->partner].count = old->range->count;
        is_complete &= old->partner != NO_INDEX && carry_edges(blocks, old, graph);
    }
    return is_complete;
}

static void make_unknown_cold(struct graph *graph)
{
    vector_for_each (block, &graph->blocks)
        block->count = block->count == UNKNOWN_COUNT ? 0 : block->count;
    vector_for_each (edge, &graph->edges)
        edge->count = edge->count == UNKNOWN_COUNT ? 0 : edge->count;
}

/* Takes an old count as one Poisson draw on the arc's flow. */
static void observe(struct arc *arc, uint64_t count)
{
    if (count == UNKNOWN_COUNT)
        return;
    arc->pull += (double)count;
    arc->cost += count ? 1 : COLD_COST;
}

/* Where an old block ran more often than its edges account for, control came from outside or went there: at the entry,
 * at landing pads and labels, and in calls that never returned. */
static void add_known_outer_arcs(const struct block_matching *blocks, arc_vector *arcs)
{
    uint64_t *inflows = allocate(blocks->old.count, sizeof *inflows);
    vector_for_each (old, &blocks->old) {
        uint64_t outflow = 0;
        for (const struct transfer *transfer = old->transfers.first; transfer != old->transfers.end; transfer++) {
            const struct old_block *target = is_edge(transfer) ? old_block_at(blocks, transfer->to) : NULL;
            outflow += is_edge(transfer) ? transfer->count : 0;
            if (target)
                inflows[target - blocks->old.items] += transfer->count;
        }
        if (old->partner != NO_INDEX && outflow < old->range->count &&
            x86_suspends(ending_flow(old->fingerprint.ending)))
            vector_push(arcs, (struct arc){start_node(old->partner) + 1, 0, (double)(old->range->count - outflow), 1});
    }
    for (size_t i = 0; i < blocks->old.count; i++) {
        const struct old_block *old = &blocks->old.items[i];
        if (old->partner != NO_INDEX && inflows[i] < old->range->count)
            vector_push(arcs, (struct arc){0, start_node(old->partner), (double)(old->range->count - inflows[i]), 1});
    }
    free(inflows);
}

static void add_other_outer_arcs(const struct carrier *carrier, const struct graph *graph, arc_vector *arcs)
{
    uint64_t calls = 0;
    map_find(&carrier->calls, graph->function->address, &calls);
    for (uint32_t i = 0; i < graph->blocks.count; i++) {
        const struct block *block = &graph->blocks.items[i];
        if (block->address == graph->function->address && calls)
            vector_push(arcs, (struct arc){0, start_node(i), (double)calls, 1});
        else if (block->is_entry || block->is_open)
            vector_push(arcs, (struct arc){0, start_node(i), UNSEEN_ENTRY_PULL, block->is_open ? 1 : COLD_COST});
        if (!block->edge_count)
            vector_push(arcs, (struct arc){start_node(i) + 1, 0});
    }
}

/* What is known to have run keeps a count of at least one, and so stays out of the cold part. */
static uint64_t inferred_count(const struct arc *arc, uint64_t known)
{
    uint64_t count = (uint64_t)fmin(arc->flow + 0.5, (double)MAX_COUNT);
    return known == UNKNOWN_COUNT ? count : max_u64(count, known > 0);
}

static void infer_counts(const struct carrier *carrier, const struct block_matching *blocks, struct graph *graph)
{
    arc_vector arcs = graph_arcs(carrier->matching.program, graph);
    for (size_t i = 0; i < graph->blocks.count; i++)
        observe(&arcs.items[i], graph->blocks.items[i].count);
    for (size_t i = 0; i < graph->edges.count; i++)
        observe(&arcs.items[graph->blocks.count + i], graph->edges.items[i].count);
    add_known_outer_arcs(blocks, &arcs);
    add_other_outer_arcs(carrier, graph, &arcs);
    circulate(&arcs, start_node((uint32_t)graph->blocks.count));
    const struct arc *arc = arcs.items;
    vector_for_each (block, &graph->blocks)
        block->count = inferred_count(arc++, block->count);
    vector_for_each (edge, &graph->edges)
        edge->count = inferred_count(arc++, edge->count);
    vector_deinit(&arcs);
}

/* The new address of an indirect branch's old target, which is a label or a function; zero if it has no partner. */
static uint64_t new_target(const struct block_matching *blocks, const struct transfer *transfer)
{
    const struct old_block *label =
        transfer->kind == TRANSFER_UNRESOLVED_JUMP ? old_block_at(blocks, transfer->to) : NULL;
    return label && label->partner != NO_INDEX ? blocks->graph->blocks.items[label->partner].address
                                               : new_function_address(blocks->matching, transfer->to);
}

/* Shares an indirect branch's count out among its old targets. What is left counts as going outside the file. */
static void add_indirect_transfers(const struct block_matching *blocks, uint32_t index, struct profile *profile)
{
    const struct block *block = &blocks->graph->blocks.items[index];
    uint32_t partner = blocks->new.items[index].partner;
    const struct old_block *old = partner == NO_INDEX ? NULL : &blocks->old.items[partner];
    enum transfer_kind kind = block->flow == X86_INDIRECT_CALL ? TRANSFER_INDIRECT_CALL : TRANSFER_UNRESOLVED_JUMP;
    struct transfer_range range = old && old->range->count ? old->transfers : (struct transfer_range){0};
    uint64_t left = block->count;
    for (const struct transfer *transfer = range.first; transfer != range.end; transfer++) {
        uint64_t target = transfer->kind == kind ? new_target(blocks, transfer) : 0;
        double scaled = (double)transfer->count * (double)block->count / (double)old->range->count;
        uint64_t count = (uint64_t)fmin((double)left, scaled + 0.5);
        if (!target || !count)
            continue;
        vector_push(&profile->transfers, (struct transfer){block_last_byte(block), target, count, kind});
        left -= count;
    }
    if (left && block->table == NO_INDEX)
        vector_push(&profile->transfers, (struct transfer){block_last_byte(block), 0, left, kind});
}

static void weigh(const void *context, struct graph *graph, struct profile *profile)
{
    const struct carrier *carrier = context;
    const struct matching *matching = &carrier->matching;
    uint32_t function = matching->partner_of_new[graph->function - matching->program->functions.items];
    struct block_matching blocks;
    block_matching_init(matching, function, graph, &blocks);
    if (carry_counts(&blocks, graph))
        make_unknown_cold(graph);
    else
        infer_counts(carrier, &blocks, graph);
    for (uint32_t i = 0; i < graph->blocks.count; i++)
        if (graph->blocks.items[i].flow == X86_INDIRECT_CALL || graph->blocks.items[i].flow == X86_INDIRECT_JUMP)
            add_indirect_transfers(&blocks, i, profile);
    vector_for_each (old, &blocks.old)
        if (old->partner != NO_INDEX)
            carrier->matched[function] += (double)old->range->count * old->range->instructions;
    block_matching_deinit(&blocks);
}

static void carrier_init(const struct saved_profile *saved, const struct program *program, struct carrier *carrier)
{
    *carrier = (struct carrier){.matched = allocate(saved->functions.count, sizeof *carrier->matched)};
    matching_init(saved, program, &carrier->matching);
}

static void carrier_deinit(struct carrier *carrier)
{
    matching_deinit(&carrier->matching);
    free(carrier->matched);
    map_deinit(&carrier->calls);
}

static double matched_share(const struct carrier *carrier)
{
    const struct saved_profile *saved = carrier->matching.saved;
    double matched = 0;
    double total = 0;
    for (size_t i = 0; i < saved->functions.count; i++)
        matched += carrier->matched[i];
    vector_for_each (range, &saved->profile.ranges)
        total += (double)range->count * range->instructions;
    return total > 0 ? fmin(1, matched / total) : 0;
}

double profile_add_stale(struct profile *profile, const struct saved_profile *saved, const struct program *program)
{
    struct carrier carrier;
    struct profile carried = {.lost = saved->profile.lost};
    index_vector functions = {0};
    carrier_init(saved, program, &carrier);
    match_functions(&carrier.matching);
    for (uint32_t i = 0; i < program->functions.count; i++)
        if (carrier.matching.partner_of_new[i] != NO_INDEX)
            vector_push(&functions, i);
    const struct callee_weighing callees = {&carrier.calls, MIN_CALLS};
    profile_add_graphs_and_callees(&carried, program, &functions, &callees, weigh, &carrier);
    profile_add_profile(profile, &carried);
    double share = matched_share(&carrier);
    profile_deinit(&carried);
    vector_deinit(&functions);
    carrier_deinit(&carrier);
    return share;
}
