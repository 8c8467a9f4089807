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
#include "rewrite/profile/inference.h"
#include "rewrite/profile/weighing.h"

#include <math.h>

static const double INSTRUCTIONS_PER_NANOSECOND = 2;
static const double BLOCK_OVERHEAD = 2; /* the time that a block takes beyond its length, in instructions */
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

static double samples_in(const struct sample_input *input, const struct block *block)
{
    struct pair_count_range range = pair_counts_from(&input->samples, block->address, block->size);
    double nanoseconds = 0;
    for (const struct pair_count *sample = range.first; sample != range.end; sample++)
        nanoseconds += (double)sample->count;
    return nanoseconds / input->period;
}

static void add_samples_to_arcs(const struct sample_input *input, const struct graph *graph, arc_vector *arcs)
{
    for (uint32_t i = 0; i < graph->blocks.count; i++) {
        arcs->items[i].pull += samples_in(input, &graph->blocks.items[i]);
        arcs->items[i].cost += graph->blocks.items[i].instruction_count + BLOCK_OVERHEAD;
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
    arc_vector arcs = graph_arcs(input->program, graph);
    add_samples_to_arcs(input, graph, &arcs);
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
    index_vector functions = functions_in_pairs(program, &samples.samples);
    const struct callee_weighing callees = {&samples.calls, MIN_CALLS * samples.scale};
    profile_add_graphs_and_callees(profile, program, &functions, &callees, weigh, &samples);
    add_samples_left_in_place(&samples, profile);
    vector_deinit(&functions);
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
