/* Infers a profile from branch records, which give the taken branches but not what fell through.
 *
 * If there are runs from branch stacks, they show what fell through. Otherwise that follows from conservation of
 * flow: what entered a block and did not branch fell through. An .fdata file may list some of it outright. */
#include "rewrite/profile/weighing.h"

struct branch_input {
    pair_count_vector branches;
    pair_count_vector runs;
    struct map arrivals; /* by address: how many branches went there */
    bool lists_falls;    /* the records also say how often conditional branches fell through */
};

/* The edge by which the block falls through, or NULL. */
static struct edge *fall_of(const struct graph *graph, const struct block *block)
{
    return x86_continues(block->flow) ? &block_edges(graph, block)[block->edge_count - 1] : NULL;
}

/* The block's edge that a record with this target stands for, or NULL. */
static struct edge *edge_to(const struct graph *graph, const struct block *block, uint64_t target)
{
    struct edge *edges = block_edges(graph, block);
    if (block->table != NO_INDEX) {
        struct edge *edge = find_floor(edges, block->edge_count, sizeof *edges, target);
        return edge && edge->target == target ? edge : NULL;
    }
    if (block->flow == X86_BRANCH && target == edges[1].target)
        return &edges[1];
    /* A record may name the import that a jump to the PLT leads to. */
    return (block->flow == X86_JUMP || block->flow == X86_BRANCH) &&
                   (target == edges[0].target || edges[0].block == NO_INDEX)
               ? edges
               : NULL;
}

/* Adds the records of the block's last instruction to its edges, or as transfers where it has no such edge. Returns
 * the sum of their counts. */
static uint64_t take_branches(const struct branch_input *input, const struct graph *graph, const struct block *block,
                              struct profile *profile)
{
    struct pair_count_range range = pair_counts_from(&input->branches, block_last_instruction(block), 1);
    uint64_t total = 0;
    for (const struct pair_count *branch = range.first; branch != range.end; branch++) {
        struct edge *edge = edge_to(graph, block, branch->to);
        bool is_indirect = block->flow == X86_INDIRECT_CALL || block->flow == X86_INDIRECT_JUMP;
        if (!edge &&
            (block->flow == X86_NEXT || (x86_continues(block->flow) && branch->to == fall_of(graph, block)->target)))
            continue;
        total += branch->count;
        if (edge)
            edge->count += branch->count;
        else if (is_indirect)
            vector_push(&profile->transfers, (struct transfer){block_last_byte(block), branch->to, branch->count,
                                                               x86_is_call(block->flow) ? TRANSFER_INDIRECT_CALL
                                                                                        : TRANSFER_UNRESOLVED_JUMP});
    }
    return total;
}

/* Adds a run to the blocks and edges along it. A run that passes a jump, a call or a return is cut short there;
 * processors do record such nonsense. */
static void take_run(const struct graph *graph, const struct pair_count *run)
{
    struct block *block = graph_block_holding(graph, run->from);
    if (block && block->address == run->from)
        block->count += run->count;
    while (block && run->to > block_last_byte(block) && !x86_is_call(block->flow) && x86_continues(block->flow)) {
        struct edge *fall = fall_of(graph, block);
        fall->count += run->count;
        block = fall->block == NO_INDEX ? NULL : &graph->blocks.items[fall->block];
        if (block)
            block->count += run->count;
    }
}

static void weigh_by_runs(const struct branch_input *input, const struct graph *graph, struct profile *profile)
{
    vector_for_each (block, &graph->blocks) {
        struct pair_count_range runs = pair_counts_from(&input->runs, block->address, block->size);
        for (const struct pair_count *run = runs.first; run != runs.end; run++)
            take_run(graph, run);
    }
    vector_for_each (block, &graph->blocks)
        block->count = max_u64(block->count, take_branches(input, graph, block, profile));
    vector_for_each (block, &graph->blocks) {
        struct edge *fall = x86_is_call(block->flow) ? fall_of(graph, block) : NULL;
        if (fall && fall->block != NO_INDEX)
            fall->count = min_u64(block->count, graph->blocks.items[fall->block].count);
    }
}

/* Whether the block's own records add up to how often it ran. */
static bool is_fully_listed(const struct branch_input *input, const struct block *block)
{
    return block->flow == X86_JUMP || block->table != NO_INDEX || (block->flow == X86_BRANCH && input->lists_falls);
}

/* Sparse records may name a branch, but nothing that leads to its block. Then the block before it must have run and
 * fallen through. `entering` has the known flow into each block, by address. */
static void fill_backwards(const struct branch_input *input, const struct graph *graph, struct map *entering)
{
    for (uint32_t i = (uint32_t)graph->blocks.count; i-- > 1;) {
        const struct block *block = &graph->blocks.items[i];
        struct block *before = &graph->blocks.items[i - 1];
        struct edge *fall = fall_of(graph, before);
        if (!fall || fall->block != i || block->is_entry || *map_at(entering, block->address) ||
            is_fully_listed(input, before))
            continue;
        fall->count = block->count;
        before->count += block->count;
    }
}

/* Without runs, goes through the blocks in address order and lets what did not branch fall through. */
static void weigh_by_conservation(const struct branch_input *input, const struct graph *graph, struct profile *profile)
{
    struct map entering = {0};
    vector_for_each (block, &graph->blocks)
        block->count = take_branches(input, graph, block, profile);
    vector_for_each (edge, &graph->edges)
        *map_at(&entering, edge->target) += edge->count;
    vector_for_each (block, &graph->blocks) {
        uint64_t arrivals = 0;
        if (block->is_entry || block->is_open)
            map_find(&input->arrivals, block->address, &arrivals);
        if (!block->count || !is_fully_listed(input, block))
            block->count = max_u64(block->count, max_u64(arrivals, *map_at(&entering, block->address)));
        struct edge *fall = fall_of(graph, block);
        if (!fall || is_fully_listed(input, block))
            continue;
        const struct block *next = fall->block == NO_INDEX ? NULL : &graph->blocks.items[fall->block];
        fall->count = block->count - (block->flow == X86_BRANCH ? block_edges(graph, block)->count : 0);
        if (x86_is_call(block->flow) && (!next || is_fully_listed(input, next))) /* it may not return */
            fall->count = min_u64(fall->count, next ? next->count : 0);
        *map_at(&entering, fall->target) += fall->count;
    }
    fill_backwards(input, graph, &entering);
    map_deinit(&entering);
}

static void weigh(const void *context, struct graph *graph, struct profile *profile)
{
    const struct branch_input *input = context;
    (input->runs.count ? weigh_by_runs : weigh_by_conservation)(input, graph, profile);
}

/* Whether the record goes from a conditional branch to the instruction after it. */
static bool is_fall_of_branch(const struct program *program, const struct pair_count *branch)
{
    struct x86_outline outline;
    return in_range(branch->to, branch->from, X86_MAX_INSTRUCTION_SIZE) &&
           x86_decode_outline(program_code_at(program, branch->from), branch->from, &outline) &&
           outline.flow == X86_BRANCH && x86_end(&outline) == branch->to;
}

void profile_add_branches(struct profile *profile, const struct raw_profile *raw, const struct program *program)
{
    if (!raw->branches.count)
        return;
    struct branch_input branches = {raw_profile_list(raw, &raw->branches), raw_profile_list(raw, &raw->runs)};
    vector_for_each (branch, &branches.branches) {
        *map_at(&branches.arrivals, branch->to) += branch->count;
        branches.lists_falls = branches.lists_falls || is_fall_of_branch(program, branch);
    }
    index_vector functions = functions_in_pairs(program, &branches.branches);
    profile_add_graphs(profile, program, &functions, weigh, &branches);
    vector_deinit(&functions);
    vector_deinit(&branches.branches);
    vector_deinit(&branches.runs);
    map_deinit(&branches.arrivals);
}
