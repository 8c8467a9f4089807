/* Queries a profile, and maps its ranges and transfers onto the blocks and edges of a graph. */
#include "rewrite/profile/profile.h"

#include "base/memory.h"

void profile_deinit(struct profile *profile)
{
    vector_deinit(&profile->ranges);
    vector_deinit(&profile->transfers);
    vector_deinit(&profile->entries);
}

/* Shortens range number `index` to end at `cut`, and appends the rest of it with a transfer that falls into that. */
static void cut_range(struct profile *profile, const struct program *program, size_t index, uint64_t cut)
{
    struct profile_range *head = &profile->ranges.items[index];
    uint32_t size = (uint32_t)(cut - head->address);
    uint32_t instructions = 0;
    for (uint64_t address = head->address; address < cut && instructions < head->instructions; address++)
        instructions += (program_marks(program, address) & MARK_INSTRUCTION) != 0;
    struct profile_range tail = {cut, head->count, head->size - size, head->instructions - instructions};
    *head = (struct profile_range){head->address, head->count, size, instructions};
    vector_push(&profile->transfers, (struct transfer){cut - 1, cut, tail.count, TRANSFER_FALL});
    vector_push(&profile->ranges, tail);
}

void profile_cut_ranges(struct profile *profile, const struct program *program, const address_vector *cuts)
{
    size_t count = profile->ranges.count;
    for (size_t i = 0; i < profile->ranges.count; i++) {
        const struct profile_range *range = &profile->ranges.items[i];
        size_t next = vector_lower_bound(cuts, range->address + 1);
        if (next < cuts->count && cuts->items[next] < range->address + range->size)
            cut_range(profile, program, i, cuts->items[next]);
    }
    if (profile->ranges.count == count)
        return;
    vector_sort_by_key(&profile->ranges);
    vector_sort_by_key(&profile->transfers);
}

uint64_t *profile_weigh_functions(const struct profile *profile, const struct program *program)
{
    uint64_t *weights = allocate(program->functions.count, sizeof *weights);
    vector_for_each (range, &profile->ranges) {
        const struct fragment *fragment = program_fragment_at(program, range->address);
        if (fragment)
            weights[fragment->function] += range->count * range->instructions;
    }
    return weights;
}

struct transfer_range profile_transfers_from(const struct profile *profile, uint64_t address, uint64_t size)
{
    const struct transfer *transfers = profile->transfers.items;
    if (!transfers)
        return (struct transfer_range){0};
    return (struct transfer_range){transfers + vector_lower_bound(&profile->transfers, address),
                                   transfers + vector_lower_bound(&profile->transfers, address + size)};
}

static void weigh_blocks(const struct profile *profile, const struct fragment *fragment, struct graph *graph)
{
    for (size_t i = vector_lower_bound(&profile->ranges, fragment->start);
         i < profile->ranges.count && profile->ranges.items[i].address < fragment->end; i++) {
        const struct profile_range *range = &profile->ranges.items[i];
        uint64_t next = range->address;
        for (size_t block = vector_lower_bound(&graph->blocks, range->address);
             block < graph->blocks.count && graph->blocks.items[block].address < range->address + range->size;
             block++) {
            if (graph->blocks.items[block].address < next)
                continue; /* it starts inside an instruction of this range */
            graph->blocks.items[block].count += range->count;
            next = graph->blocks.items[block].address + graph->blocks.items[block].size;
        }
    }
}

static void weigh_edges(const struct profile *profile, const struct graph *graph, const struct block *block)
{
    struct edge *edges = block_edges(graph, block);
    if (block->flow == X86_NEXT) {
        edges[0].count = block->count;
        return;
    }
    struct transfer_range range = profile_transfers_from(profile, block_last_byte(block), 1);
    for (const struct transfer *transfer = range.first; transfer != range.end && block->edge_count; transfer++) {
        struct edge *edge = NULL;
        if (block->table != NO_INDEX)
            edge = find_floor(edges, block->edge_count, sizeof *edges, transfer->to);
        else if (transfer->kind == TRANSFER_FALL || transfer->kind == TRANSFER_TAKEN)
            edge = &edges[transfer->kind == TRANSFER_FALL ? block->edge_count - 1 : 0];
        if (edge && edge->target == transfer->to)
            edge->count += transfer->count;
    }
}

void profile_weigh_graph(const struct profile *profile, const struct program *program, struct graph *graph)
{
    for (const struct fragment *fragment = function_first_fragment(program, graph->function); fragment;
         fragment = fragment_next(program, fragment))
        weigh_blocks(profile, fragment, graph);
    vector_for_each (block, &graph->blocks)
        if (block->count)
            weigh_edges(profile, graph, block);
}

const struct relocation *import_of_transfer(const struct program *program, const struct transfer *transfer)
{
    if (transfer->kind == TRANSFER_FALL)
        return NULL;
    if (transfer->kind == TRANSFER_TAKEN || transfer->kind == TRANSFER_CALL)
        return program_import_of_stub(program, transfer->to);
    return program_import_of_branch_at(program, program_instruction_holding(program, transfer->from));
}

uint64_t final_target(const struct program *program, const struct transfer *transfer)
{
    const struct relocation *import = import_of_transfer(program, transfer);
    return import && import->target ? import->target : transfer->to;
}

void profile_add_profile(struct profile *profile, const struct profile *other)
{
    vector_for_each (range, &other->ranges)
        vector_push(&profile->ranges, *range);
    vector_for_each (transfer, &other->transfers)
        vector_push(&profile->transfers, *transfer);
    profile->instructions += other->instructions;
    profile->lost += other->lost;
    vector_sort_by_key(&profile->ranges);
    vector_sort_by_key(&profile->transfers);
}
