/* Decides which blocks leave their last run to their successors, and gives those runs their probes on the edges. */
#include "rewrite/probes/chains.h"

#include "base/memory.h"

enum {
    MAX_CLONED = 8 /* instructions */
};

struct chained_block {
    struct open_run rest;        /* what it leaves to its successors; may be empty */
    const struct open_run *head; /* what its only predecessor has left to it, or NULL */
    uint32_t predecessors;
};

void chains_init(struct run_logger logger, struct chains *chains)
{
    *chains = (struct chains){logger, allocate(logger.graph->blocks.count, sizeof *chains->blocks)};
    vector_for_each (edge, &logger.graph->edges)
        if (edge->block != NO_INDEX)
            chains->blocks[edge->block].predecessors++;
}

void chains_deinit(struct chains *chains)
{
    for (size_t i = 0; i < chains->logger.graph->blocks.count; i++)
        vector_deinit(&chains->blocks[i].rest.states);
    free(chains->blocks);
}

/* Whether control goes from the block straight to other blocks of the function, and nowhere else. */
static bool stays_inside(const struct graph *graph, const struct block *block)
{
    bool is_inside =
        block->edge_count && (block->flow == X86_NEXT || block->flow == X86_JUMP || block->flow == X86_BRANCH);
    for (uint32_t i = 0; is_inside && i < block->edge_count; i++)
        is_inside = block_edges(graph, block)[i].block != NO_INDEX;
    return is_inside;
}

static bool can_take_over(const struct chains *chains, uint32_t from, uint32_t to)
{
    const struct block *block = &chains->logger.graph->blocks.items[to];
    return to > from && chains->blocks[to].predecessors == 1 && !block->is_entry && !block->is_open &&
           block->table == NO_INDEX;
}

/* How many of a block's instructions its own probes log. */
static uint32_t logged_count(const struct chains *chains, uint32_t block)
{
    uint32_t count = chains->logger.graph->blocks.items[block].instruction_count;
    return count - (uint32_t)min_u64(count, chains->blocks[block].rest.states.count);
}

/* A clone ends with the same open run as its original, so that the two can share their successors. */
static bool is_worth_cloning(const struct chains *chains, uint32_t from, uint32_t to)
{
    const struct graph *graph = chains->logger.graph;
    const struct block *block = &graph->blocks.items[to];
    return to <= from && !block->is_entry && !chains->blocks[to].head && block->instruction_count <= MAX_CLONED &&
           stays_inside(graph, block) && logged_count(chains, to);
}

struct logged_block chains_log_block(struct chains *chains, uint32_t block, uint8_t traits)
{
    const struct graph *graph = chains->logger.graph;
    const struct block *source = &graph->blocks.items[block];
    const struct edge *edges = block_edges(graph, source);
    struct chained_block *chained = &chains->blocks[block];
    uint32_t edge_count = stays_inside(graph, source) ? source->edge_count : 0;
    bool pays = false;
    for (uint32_t i = 0; i < edge_count; i++)
        pays |= can_take_over(chains, block, edges[i].block) ||
                (edges[i].block != block && is_worth_cloning(chains, block, edges[i].block));
    struct logged_block logged =
        log_block(&chains->logger, (struct block_part){block, block, source->instruction_count, traits, chained->head},
                  pays ? &chained->rest : NULL);
    for (uint32_t i = 0; chained->rest.states.count && i < edge_count; i++)
        if (can_take_over(chains, block, edges[i].block))
            chains->blocks[edges[i].block].head = &chained->rest;
    logged.bytes += chained->rest.states.count ? ENTRY_MAX_SIZE : 0;
    return logged;
}

/* Adds a block with the original instructions of another, and none of its probes. */
static uint32_t clone_without_probes(struct plan_function *function, uint32_t block, uint32_t rank)
{
    uint32_t clone = plan_add_block(function, (struct plan_edge){0}, 0, rank);
    for (uint32_t item = function->blocks.items[block].first_item; item != NO_INDEX;
         item = plan_item(function, item)->next)
        if (item_is_original(plan_item(function, item)))
            plan_append(function, clone, *plan_item(function, item));
    return clone;
}

static void copy_exit(const struct plan_block *original, struct plan_block *clone)
{
    const struct plan_block own = *clone;
    *clone = *original;
    clone->first_item = own.first_item;
    clone->last_item = own.last_item;
    clone->rank = own.rank;
}

/* Logs the run that block `from` has left open, on its edge with this number. Returns whether that took a clone. */
static bool log_on_edge(struct chains *chains, uint32_t from, uint32_t number, struct block_part *part)
{
    struct plan_function *function = chains->logger.function;
    struct plan_edge edge = *plan_edge_at(&function->blocks.items[from], number);
    uint32_t to = block_of_target(edge.target);
    if (can_take_over(chains, from, to))
        return false;
    bool is_clone = is_worth_cloning(chains, from, to);
    uint32_t rank = number ? RANK_LAST : rank_of(from, RANK_AFTER);
    uint32_t added = is_clone ? clone_without_probes(function, to, rank)
                              : plan_add_block(function, edge, chains->logger.graph->blocks.items[to].address, rank);
    *part = (struct block_part){to, added, is_clone ? logged_count(chains, to) : 0, .head = &chains->blocks[from].rest};
    log_block(&chains->logger, *part, NULL);
    plan_edge_at(&function->blocks.items[from], number)->target = target_block(added);
    return is_clone;
}

/* The clones get their exits last, when those of their originals are final. */
void chains_log_edges(struct chains *chains, block_part_vector *clones)
{
    struct plan_function *function = chains->logger.function;
    struct block_part part;
    for (uint32_t i = 0; i < chains->logger.graph->blocks.count; i++)
        for (uint32_t edge = 0;
             chains->blocks[i].rest.states.count && edge < plan_edge_count(&function->blocks.items[i]); edge++)
            if (log_on_edge(chains, i, edge, &part))
                vector_push(clones, part);
    vector_for_each (clone, clones)
        copy_exit(&function->blocks.items[clone->block], &function->blocks.items[clone->copy]);
}
