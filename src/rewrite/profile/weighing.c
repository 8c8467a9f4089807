/* Weighs functions in parallel. Each worker fills a profile of its own, and those are merged at the end. */
#include "rewrite/profile/weighing.h"

#include "base/memory.h"
#include "base/threads/parallel.h"

enum {
    MAX_CALL_DEPTH = 4, /* how many levels of callees are weighed by their callers */
};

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
        if (partial->ranges.count || partial->transfers.count)
            profile_add_profile(profile, partial);
        profile_deinit(partial);
    }
}

/* The functions that `profile` calls often enough, and that have not been weighed. */
static index_vector find_callees(const struct profile *profile, const struct program *program,
                                 const struct callee_weighing *weighing, const bool *is_weighed)
{
    index_vector callees = {0};
    map_deinit(weighing->calls);
    vector_for_each (transfer, &profile->transfers) {
        const struct function *callee =
            transfer->kind == TRANSFER_FALL ? NULL : program_function_at(program, final_target(program, transfer));
        if (callee && !callee->stay_reason && !is_weighed[callee - program->functions.items])
            *map_at(weighing->calls, callee->address) += transfer->count;
    }
    map_for_each (bucket, weighing->calls)
        if ((double)bucket->value >= weighing->min_calls)
            vector_push(&callees, program_fragment_at(program, bucket->key_plus_one - 1)->function);
    return callees;
}

void profile_add_graphs_and_callees(struct profile *profile, const struct program *program,
                                    const index_vector *functions, const struct callee_weighing *callees,
                                    graph_weigher *weigh, const void *context)
{
    bool *is_weighed = allocate(program->functions.count, sizeof *is_weighed);
    index_vector found = {0};
    for (uint32_t depth = 0; functions->count && depth <= MAX_CALL_DEPTH; depth++, functions = &found) {
        profile_add_graphs(profile, program, functions, weigh, context);
        vector_for_each (function, functions)
            is_weighed[*function] = true;
        vector_deinit(&found);
        found = find_callees(profile, program, callees, is_weighed);
    }
    vector_deinit(&found);
    free(is_weighed);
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
