/* Infers a profile from timer samples.
 *
 * A block's samples are modelled as a Poisson variable whose mean is its count times its length. The compiler's
 * layout gives a weak prior for each branch's odds. rewrite/profile/circulation.h then finds the likeliest counts
 * that conserve flow. Where samples are many, they decide. Where there are none, a block gets a count that its
 * neighbours make plausible, and never zero.
 *
 * In the network, each block is an arc between two nodes of its own, and each edge is an arc between blocks. Flow is
 * measured in samples per instruction. */
#include "base/memory.h"
#include "rewrite/profile/circulation.h"
#include "rewrite/profile/weighing.h"

#include <math.h>

enum {
    MAX_CALL_DEPTH = 4, /* how many levels of callees without samples are weighed too */
};

static const double INSTRUCTIONS_PER_NANOSECOND = 2;
static const double BLOCK_OVERHEAD = 2; /* the time that a block takes beyond its length, in instructions */
static const double ODDS_WEIGHT = 0.4;  /* how many samples the guess of a branch's odds is worth */
static const double FORWARD_ODDS = 0.5; /* that a forward branch is taken, against falling through */
static const double BACKWARD_ODDS = 1.5;
static const double ERROR_ODDS = 0.01; /* of an edge into a cold fragment, or to a call that does not return */
/* The weights of an arc that enters the function. The cost applies where such an entry is unlikely. */
static const double OUTSIDE_ENTRY_PULL = 0.01;
static const double OUTSIDE_ENTRY_COST = 100;
static const double MIN_CALLS = 0.003;   /* the least flow into a function without samples for it to be weighed */
static const double MIN_LANDINGS = 0.01; /* the least flow from indirect jumps to a label for it to be listed */

struct sample_input {
    const struct program *program;
    pair_count_vector samples;
    pair_count_vector callees;
    double period;    /* the nanoseconds of one sample */
    double scale;     /* converts flow to counts */
    struct map calls; /* for functions without samples: how often their callers say that they ran, by address */
};

/* The node at the block's start; the one at its end is the next. Node zero is all that is outside the function. */
static uint32_t start_node(uint32_t block)
{
    return block == NO_INDEX ? 0 : 2 * block + 1;
}

static double samples_in(const struct sample_input *input, const struct block *block)
{
    struct pair_count_range range = pair_counts_from(&input->samples, block->address, block->size);
    double nanoseconds = 0;
    for (const struct pair_count *sample = range.first; sample != range.end; sample++)
        nanoseconds += (double)sample->count;
    return nanoseconds / input->period;
}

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

/* Adds an arc for each block and then one for each edge, in the graph's order, which `weigh` relies on. */
static void add_inner_arcs(const struct sample_input *input, const struct graph *graph, arc_vector *arcs)
{
    for (uint32_t i = 0; i < graph->blocks.count; i++) {
        const struct block *block = &graph->blocks.items[i];
        vector_push(arcs, (struct arc){start_node(i), start_node(i) + 1,
                                       samples_in(input, block) - (block->edge_count ? ODDS_WEIGHT : 0),
                                       block->instruction_count + BLOCK_OVERHEAD});
    }
    for (uint32_t i = 0; i < graph->blocks.count; i++) {
        const struct block *block = &graph->blocks.items[i];
        size_t first = arcs->count;
        double total = 0;
        for (const struct edge *edge = block_edges(graph, block); edge < block_edges(graph, block) + block->edge_count;
             edge++) {
            vector_push(arcs, (struct arc){start_node(i) + 1, start_node(edge->block),
                                           guess_odds(input->program, graph, block, edge)});
            total += vector_last(arcs)->pull;
        }
        for (size_t arc = first; arc < arcs->count; arc++)
            arcs->items[arc].pull *= ODDS_WEIGHT / total;
    }
}

/* Adds the arcs that enter and leave the function. `has_jump` says that it has an indirect jump with no table, which
 * makes its open blocks likely to be entered. */
static void add_outer_arcs(const struct sample_input *input, const struct graph *graph, bool has_jump, arc_vector *arcs)
{
    uint64_t calls = 0;
    map_find(&input->calls, graph->function->address, &calls);
    for (uint32_t i = 0; i < graph->blocks.count; i++) {
        const struct block *block = &graph->blocks.items[i];
        if (block->address == graph->function->address)
            vector_push(arcs, calls ? (struct arc){0, start_node(i), 1, input->scale / (double)calls}
                                    : (struct arc){0, start_node(i), OUTSIDE_ENTRY_PULL});
        else if (block->is_entry || block->is_open)
            vector_push(arcs, (struct arc){0, start_node(i), OUTSIDE_ENTRY_PULL,
                                           block->is_open && has_jump ? 0 : OUTSIDE_ENTRY_COST});
        if (!block->edge_count)
            vector_push(arcs, (struct arc){start_node(i) + 1, 0});
    }
}

/* Divides the count of an indirect call among its callees, in the proportions seen in call stacks. The remainder
 * stands for callees that were not seen, and goes to a target outside the file. */
static void add_indirect_call(const struct sample_input *input, const struct block *block, struct profile *profile)
{
    struct pair_count_range range = pair_counts_from(&input->callees, block_last_instruction(block), block->last_size);
    double total = 1;
    uint64_t left = block->count;
    for (const struct pair_count *seen = range.first; seen != range.end; seen++)
        total += (double)seen->count;
    for (const struct pair_count *seen = range.first; seen != range.end; seen++) {
        const struct function *callee = program_function_at(input->program, seen->to);
        uint64_t count = callee ? min_u64(left, (uint64_t)((double)block->count * (double)seen->count / total)) : 0;
        if (count)
            vector_push(&profile->transfers,
                        (struct transfer){block_last_byte(block), callee->address, count, TRANSFER_INDIRECT_CALL});
        left -= count;
    }
    vector_push(&profile->transfers, (struct transfer){block_last_byte(block), 0, left, TRANSFER_INDIRECT_CALL});
}

static const struct block *find_unresolved_jump(const struct graph *graph)
{
    vector_for_each (block, &graph->blocks)
        if (block->flow == X86_INDIRECT_JUMP && block->table == NO_INDEX)
            return block;
    return NULL;
}

static uint64_t count_of(const struct sample_input *input, const struct arc *arc)
{
    return (uint64_t)fmin(arc->flow * input->scale, (double)MAX_COUNT) + 1;
}

static void weigh(const void *context, struct graph *graph, struct profile *profile)
{
    const struct sample_input *input = context;
    const struct block *jump = find_unresolved_jump(graph);
    arc_vector arcs = {0};
    add_inner_arcs(input, graph, &arcs);
    add_outer_arcs(input, graph, jump, &arcs);
    circulate(&arcs, start_node((uint32_t)graph->blocks.count));
    const struct arc *arc = arcs.items;
    vector_for_each (block, &graph->blocks) {
        block->count = count_of(input, arc++);
        if (block->flow == X86_INDIRECT_CALL)
            add_indirect_call(input, block, profile);
    }
    vector_for_each (edge, &graph->edges)
        edge->count = count_of(input, arc++);
    /* Which jump leads to a label is neither known nor needed, so all such flow is put down to the first. */
    for (; jump && arc < arcs.items + arcs.count; arc++) {
        const struct block *label = arc->from ? NULL : &graph->blocks.items[(arc->to - 1) / 2];
        if (label && label->is_open && arc->flow >= MIN_LANDINGS)
            vector_push(&profile->transfers, (struct transfer){block_last_byte(jump), label->address,
                                                               count_of(input, arc), TRANSFER_UNRESOLVED_JUMP});
    }
    vector_deinit(&arcs);
}

/* The functions that `profile` calls often enough, and that have not been weighed. */
static index_vector find_callees(struct sample_input *input, const struct profile *profile, bool *is_weighed)
{
    const struct program *program = input->program;
    index_vector callees = {0};
    map_deinit(&input->calls);
    vector_for_each (transfer, &profile->transfers) {
        const struct function *callee =
            transfer->kind == TRANSFER_FALL ? NULL : program_function_at(program, final_target(program, transfer));
        if (callee && !callee->stay_reason && !is_weighed[callee - program->functions.items])
            *map_at(&input->calls, callee->address) += transfer->count;
    }
    map_for_each (bucket, &input->calls)
        if ((double)bucket->value >= MIN_CALLS * input->scale)
            vector_push(&callees, program_fragment_at(program, bucket->key_plus_one - 1)->function);
    return callees;
}

/* Code that cannot move has no graph, but its time still counts towards the profile's total. */
static void add_samples_left_in_place(const struct sample_input *input, struct profile *profile)
{
    vector_for_each (sample, &input->samples) {
        const struct function *function = program_function_at(input->program, sample->from);
        if (!function || function->stay_reason)
            profile->instructions += (uint64_t)((double)sample->count * INSTRUCTIONS_PER_NANOSECOND);
    }
}

void profile_add_samples(struct profile *profile, const struct raw_profile *raw, const struct program *program)
{
    struct sample_input samples = {program, raw_profile_list(raw, &raw->samples), raw_profile_list(raw, &raw->callees),
                                   (double)raw->period, (double)raw->period * INSTRUCTIONS_PER_NANOSECOND};
    bool *is_weighed = allocate(program->functions.count, sizeof *is_weighed);
    index_vector functions = functions_in_pairs(program, &samples.samples);
    for (uint32_t depth = 0; functions.count && depth <= MAX_CALL_DEPTH; depth++) {
        profile_add_graphs(profile, program, &functions, weigh, &samples);
        vector_for_each (function, &functions)
            is_weighed[*function] = true;
        vector_deinit(&functions);
        functions = find_callees(&samples, profile, is_weighed);
    }
    add_samples_left_in_place(&samples, profile);
    vector_deinit(&functions);
    free(is_weighed);
    vector_deinit(&samples.samples);
    vector_deinit(&samples.callees);
    map_deinit(&samples.calls);
}

/* Good and Turing's estimate: it is the share of the samples that are alone in their function. */
double raw_profile_unseen_share(const struct raw_profile *raw, const struct program *program)
{
    pair_count_vector samples = raw_profile_list(raw, &raw->samples);
    struct map by_function = {0};
    double total = 0;
    double alone = 0;
    vector_for_each (sample, &samples) {
        const struct fragment *fragment = program_fragment_at(program, sample->from);
        *map_at(&by_function, fragment ? fragment->function : NO_INDEX) += sample->count;
        total += (double)sample->count;
    }
    map_for_each (bucket, &by_function)
        alone += bucket->value <= raw->period ? (double)bucket->value : 0;
    map_deinit(&by_function);
    vector_deinit(&samples);
    return total > 0 ? alone / total : 0;
}
