/* Weighs functions in parallel. Each worker fills a profile of its own, and those are merged at the end. */
#include "rewrite/profile/weighing.h"

#include "base/memory.h"
#include "base/threads/parallel.h"

struct weighing {
    const struct program *program;
    const index_vector *functions;
    graph_weigher *weigh;
    const void *context;
    struct profile by_worker[PARALLEL_MAX_WORKERS];
};

static void add_block(struct profile *profile, const struct graph *graph, const struct block *block)
{
    uint64_t from = block_last_byte(block);
    vector_push(&profile->ranges,
                (struct profile_range){block->address, block->count, block->size, block->instruction_count});
    profile->instructions += block->count * block->instruction_count;
    if (block->flow == X86_CALL)
        vector_push(&profile->transfers, (struct transfer){from, block->target, block->count, TRANSFER_CALL});
    for (uint32_t i = 0; i < block->edge_count; i++) {
        const struct edge *edge = &block_edges(graph, block)[i];
        bool falls = x86_continues(block->flow) && i + 1 == block->edge_count;
        if (edge->count)
            vector_push(&profile->transfers,
                        (struct transfer){from, edge->target, edge->count, falls ? TRANSFER_FALL : TRANSFER_TAKEN});
    }
}

static void weigh_function(void *context, size_t index, size_t worker)
{
    struct weighing *weighing = context;
    const struct program *program = weighing->program;
    struct graph graph;
    graph_lift(program, &program->functions.items[weighing->functions->items[index]], WORLD_OPEN, &graph);
    weighing->weigh(weighing->context, &graph, &weighing->by_worker[worker]);
    vector_for_each (block, &graph.blocks)
        if (block->count)
            add_block(&weighing->by_worker[worker], &graph, block);
    graph_deinit(&graph);
}

void profile_add_graphs(struct profile *profile, const struct program *program, const index_vector *functions,
                        graph_weigher *weigh, const void *context)
{
    struct weighing weighing = {program, functions, weigh, context};
    parallel_for(functions->count, weigh_function, &weighing);
    for (struct profile *partial = weighing.by_worker; partial < weighing.by_worker + PARALLEL_MAX_WORKERS; partial++) {
        vector_for_each (range, &partial->ranges)
            vector_push(&profile->ranges, *range);
        vector_for_each (transfer, &partial->transfers)
            vector_push(&profile->transfers, *transfer);
        profile->instructions += partial->instructions;
        profile_deinit(partial);
    }
    vector_sort_by_key(&profile->ranges);
    vector_sort_by_key(&profile->transfers);
}

index_vector functions_in_pairs(const struct program *program, const pair_count_vector *pairs)
{
    bool *is_named = allocate(program->functions.count, sizeof *is_named);
    vector_for_each (pair, pairs) {
        const struct fragment *ends[] = {program_fragment_at(program, pair->from),
                                         program_fragment_at(program, pair->to)};
        for (size_t i = 0; i < COUNT_OF(ends); i++)
            if (ends[i])
                is_named[ends[i]->function] = true;
    }
    index_vector functions = {0};
    for (uint32_t i = 0; i < program->functions.count; i++)
        if (is_named[i] && !program->functions.items[i].stay_reason)
            vector_push(&functions, i);
    free(is_named);
    return functions;
}

struct block *graph_block_holding(const struct graph *graph, uint64_t address)
{
    struct block *block = vector_floor(&graph->blocks, address);
    return block && in_range(address, block->address, block->size) ? block : NULL;
}
