/* A greedy search for a good ExtTSP order. Every node starts as a chain of its own. The two chains that gain most by
 * merging are merged, until no merge gains anything; then the chains are sorted by density. A merge may cut one of
 * the two chains in two, and arrange the three pieces in one of four orders. */
#include "rewrite/layout/exttsp.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/numbers.h"

#define UNCONDITIONAL_BONUS 1.05 /* an unconditional jump that falls through also saves an instruction */
#define NEAR_WEIGHT 0.1          /* what a jump of length zero earns, as a share of a fall-through */
#define MIN_GAIN 1e-6

enum {
    FORWARD_REACH = 1024, /* in bytes; a longer jump earns nothing */
    BACKWARD_REACH = 640,
    MAX_CUT_CHAIN = 512, /* in nodes; trying cuts takes quadratic time */
    MAX_CHAIN =
        4096, /* in nodes; a merge takes time in proportion to its chains, and longer ones gain next to nothing */
};

/* The pieces of a merge. */
enum piece {
    HEAD,  /* the front of the chain that is cut */
    TAIL,  /* the rest of that chain, which may be empty */
    OTHER, /* all of the other chain */
    PIECES,
};

struct merge {
    double gain;
    uint32_t cut_chain;
    uint32_t other_chain;
    uint32_t cut;               /* the first position of the tail */
    const uint8_t *arrangement; /* the new order of the pieces */
};

static const uint8_t appended[PIECES] = {HEAD, TAIL, OTHER};
static const uint8_t inserted[PIECES] = {HEAD, OTHER, TAIL};
static const uint8_t before_tail[PIECES] = {OTHER, TAIL, HEAD};
static const uint8_t behind_head[PIECES] = {TAIL, HEAD, OTHER};

struct chain {
    index_vector nodes;
    index_vector jumps; /* the jumps with both ends in this chain */
    index_vector pairs; /* the pairs that this chain belongs to */
    uint64_t size;
    double count; /* bytes run: the sum of count times size over its nodes */
    double score;
};

/* Two chains with jumps between them. */
struct pair {
    uint32_t chains[2];
    index_vector jumps; /* empty once the pair is gone */
    struct merge best;
};

/* Where a node lies: its chain, its index there, and its distance in bytes from the chain's start. */
struct position {
    uint32_t chain;
    uint32_t index;
    uint64_t offset;
};

struct solver {
    const struct tsp_graph *graph;
    struct position *positions; /* by node */
    struct chain *chains;
    VECTOR(struct pair) pairs;
    struct map pair_numbers; /* a pair's index plus one, by its two chains */

    /* A tournament among the pairs. Element 1 is the pair that gains most; each element is the better of those at twice
     * its index and the next; and the second half has the pairs in order, padded with NO_INDEX. */
    index_vector winners;
};

static double score_of(const struct tsp_jump *jump, uint64_t source_end, uint64_t target)
{
    if (source_end == target)
        return (double)jump->count * (jump->is_conditional ? 1 : UNCONDITIONAL_BONUS);
    double closeness = target > source_end ? 1 - (double)(target - source_end) / FORWARD_REACH
                                           : 1 - (double)(source_end - target) / BACKWARD_REACH;
    return closeness > 0 ? (double)jump->count * NEAR_WEIGHT * closeness : 0;
}

/* The node's offset if the merge were made. `shifts` says how far each piece would move. */
static uint64_t offset_after(const struct solver *solver, const struct merge *merge, const uint64_t *shifts,
                             uint32_t node)
{
    const struct position *position = &solver->positions[node];
    if (position->chain != merge->cut_chain)
        return position->offset + shifts[OTHER];
    return position->offset + shifts[position->index < merge->cut ? HEAD : TAIL];
}

static double score_jumps(const struct solver *solver, const struct merge *merge, const uint64_t *shifts,
                          const index_vector *jumps)
{
    double score = 0;
    vector_for_each (number, jumps) {
        const struct tsp_jump *jump = &solver->graph->jumps.items[*number];
        score += score_of(jump,
                          offset_after(solver, merge, shifts, jump->from) + solver->graph->nodes.items[jump->from].size,
                          offset_after(solver, merge, shifts, jump->to));
    }
    return score;
}

static bool keeps_entry_first(const struct solver *solver, const struct merge *merge)
{
    uint32_t entry_chain = solver->positions[0].chain;
    return (entry_chain != merge->cut_chain || merge->arrangement[0] == HEAD) &&
           (entry_chain != merge->other_chain || merge->arrangement[0] == OTHER);
}

static void try_merge(const struct solver *solver, struct pair *pair, struct merge merge)
{
    const struct chain *cut = &solver->chains[merge.cut_chain];
    bool is_cut = merge.cut < cut->nodes.count;
    if (!merge.cut || (!is_cut && merge.arrangement != appended) || !keeps_entry_first(solver, &merge))
        return;
    uint64_t head_size = is_cut ? solver->positions[cut->nodes.items[merge.cut]].offset : cut->size;
    const uint64_t sizes[PIECES] = {head_size, cut->size - head_size, solver->chains[merge.other_chain].size};
    uint64_t shifts[PIECES] = {0};
    for (uint64_t i = 0, start = 0; i < PIECES; start += sizes[merge.arrangement[i++]])
        shifts[merge.arrangement[i]] = start - (merge.arrangement[i] == TAIL ? head_size : 0);
    merge.gain = score_jumps(solver, &merge, shifts, &pair->jumps);
    if (is_cut)
        merge.gain += score_jumps(solver, &merge, shifts, &cut->jumps) - cut->score;
    if (merge.gain > pair->best.gain)
        pair->best = merge;
}

/* Tries to append `other` to `cut`, and to cut `cut` wherever that lets a jump to or from an end of `other` fall
 * through. */
static void try_merges(const struct solver *solver, struct pair *pair, uint32_t cut, uint32_t other)
{
    size_t length = solver->chains[cut].nodes.count;
    const index_vector *other_nodes = &solver->chains[other].nodes;
    try_merge(solver, pair, (struct merge){0, cut, other, (uint32_t)length, appended});
    for (size_t i = 0; length <= MAX_CUT_CHAIN && i < pair->jumps.count; i++) {
        const struct tsp_jump *jump = &solver->graph->jumps.items[pair->jumps.items[i]];
        if (jump->from == *vector_last(other_nodes)) {
            try_merge(solver, pair, (struct merge){0, cut, other, solver->positions[jump->to].index, inserted});
            try_merge(solver, pair, (struct merge){0, cut, other, solver->positions[jump->to].index, before_tail});
        } else if (jump->to == other_nodes->items[0]) {
            try_merge(solver, pair, (struct merge){0, cut, other, solver->positions[jump->from].index + 1, inserted});
            try_merge(solver, pair,
                      (struct merge){0, cut, other, solver->positions[jump->from].index + 1, behind_head});
        }
    }
}

static double gain_of(const struct solver *solver, uint32_t pair)
{
    return pair == NO_INDEX ? 0 : solver->pairs.items[pair].best.gain;
}

/* Of equal gains, the earlier pair wins. */
static void play_match(struct solver *solver, size_t match)
{
    const uint32_t *players = &solver->winners.items[2 * match];
    solver->winners.items[match] = players[gain_of(solver, players[1]) > gain_of(solver, players[0])];
}

static void enlarge_tournament(struct solver *solver)
{
    size_t half = 1;
    while (half < solver->pairs.count)
        half *= 2;
    vector_reserve(&solver->winners, 2 * half);
    solver->winners.count = 2 * half;
    for (uint32_t i = 0; i < half; i++)
        solver->winners.items[half + i] = i < solver->pairs.count ? i : NO_INDEX;
    for (size_t match = half - 1; match; match--)
        play_match(solver, match);
}

/* Finds the best merge of a pair anew, and replays the matches that it takes part in. */
static void evaluate_pair(struct solver *solver, uint32_t number)
{
    struct pair *pair = &solver->pairs.items[number];
    double old_gain = pair->best.gain;
    pair->best.gain = 0;
    if (pair->jumps.count &&
        solver->chains[pair->chains[0]].nodes.count + solver->chains[pair->chains[1]].nodes.count <= MAX_CHAIN) {
        try_merges(solver, pair, pair->chains[0], pair->chains[1]);
        try_merges(solver, pair, pair->chains[1], pair->chains[0]);
    }
    if (pair->best.gain == old_gain)
        return;
    if (number >= solver->winners.count / 2)
        enlarge_tournament(solver);
    size_t leaf = solver->winners.count / 2 + number;
    solver->winners.items[leaf] = number;
    for (size_t match = leaf / 2; match; match /= 2)
        play_match(solver, match);
}

/* Adds the jump to the list of its chain, or of the pair of chains that it connects. */
static void file_jump(struct solver *solver, uint32_t number)
{
    const struct tsp_jump *jump = &solver->graph->jumps.items[number];
    uint32_t from = solver->positions[jump->from].chain;
    uint32_t to = solver->positions[jump->to].chain;
    if (from == to) {
        vector_push(&solver->chains[from].jumps, number);
        return;
    }
    uint64_t *known = map_at(&solver->pair_numbers, min_u64(from, to) << 32 | max_u64(from, to));
    if (!*known) {
        vector_push(&solver->chains[from].pairs, (uint32_t)solver->pairs.count);
        vector_push(&solver->chains[to].pairs, (uint32_t)solver->pairs.count);
        vector_push(&solver->pairs, (struct pair){.chains = {from, to}});
        *known = solver->pairs.count;
    }
    vector_push(&solver->pairs.items[*known - 1].jumps, number);
}

static void place_nodes(struct solver *solver, uint32_t number)
{
    struct chain *chain = &solver->chains[number];
    chain->size = 0;
    for (uint32_t i = 0; i < chain->nodes.count; i++) {
        solver->positions[chain->nodes.items[i]] = (struct position){number, i, chain->size};
        chain->size += solver->graph->nodes.items[chain->nodes.items[i]].size;
    }
}

static void score_chain(struct solver *solver, uint32_t number)
{
    const uint64_t no_shifts[PIECES] = {0};
    solver->chains[number].score =
        score_jumps(solver, &(struct merge){.cut_chain = NO_INDEX}, no_shifts, &solver->chains[number].jumps);
}

static index_vector arranged_nodes(const struct solver *solver, const struct merge *merge)
{
    index_vector nodes = {0};
    for (size_t i = 0; i < PIECES; i++) {
        enum piece piece = merge->arrangement[i];
        const index_vector *source = &solver->chains[piece == OTHER ? merge->other_chain : merge->cut_chain].nodes;
        for (size_t index = piece == TAIL ? merge->cut : 0; index < (piece == HEAD ? merge->cut : source->count);
             index++)
            vector_push(&nodes, source->items[index]);
    }
    return nodes;
}

static void chain_deinit(struct chain *chain)
{
    vector_deinit(&chain->nodes);
    vector_deinit(&chain->jumps);
    vector_deinit(&chain->pairs);
}

/* Files anew all jumps of a chain whose nodes have just gone to another. */
static void refile_jumps(struct solver *solver, struct chain *gone)
{
    vector_for_each (number, &gone->pairs) {
        struct pair *pair = &solver->pairs.items[*number];
        vector_for_each (jump, &pair->jumps)
            vector_push(&gone->jumps, *jump);
        vector_deinit(&pair->jumps);
        evaluate_pair(solver, *number);
    }
    vector_for_each (jump, &gone->jumps)
        file_jump(solver, *jump);
}

static void apply_merge(struct solver *solver, struct merge merge)
{
    struct chain *kept = &solver->chains[merge.cut_chain];
    struct chain *gone = &solver->chains[merge.other_chain];
    index_vector nodes = arranged_nodes(solver, &merge);
    vector_deinit(&kept->nodes);
    kept->nodes = nodes;
    kept->count += gone->count;
    place_nodes(solver, merge.cut_chain);
    refile_jumps(solver, gone);
    chain_deinit(gone);
    score_chain(solver, merge.cut_chain);
    vector_for_each (number, &kept->pairs)
        evaluate_pair(solver, *number);
}

static const struct merge *best_merge(const struct solver *solver)
{
    uint32_t winner = solver->winners.count ? solver->winners.items[1] : NO_INDEX;
    return gain_of(solver, winner) > MIN_GAIN ? &solver->pairs.items[winner].best : NULL;
}

struct ranked_chain {
    double density;
    uint32_t chain;
};

static int compare_densities(const void *left, const void *right)
{
    const struct ranked_chain *a = left;
    const struct ranked_chain *b = right;
    int order = (a->density < b->density) - (a->density > b->density);
    return order ? order : compare_u64(a->chain, b->chain);
}

static void concatenate_chains(const struct solver *solver, index_vector *order)
{
    VECTOR(struct ranked_chain) ranked = {0};
    for (uint32_t i = 0; i < solver->graph->nodes.count; i++) {
        const struct chain *chain = &solver->chains[i];
        if (chain->nodes.count)
            vector_push(&ranked, (struct ranked_chain){
                                     chain->nodes.items[0] ? chain->count / (double)chain->size : __builtin_inf(), i});
    }
    vector_sort(&ranked, compare_densities);
    vector_for_each (entry, &ranked)
        vector_for_each (node, &solver->chains[entry->chain].nodes)
            vector_push(order, *node);
    vector_deinit(&ranked);
}

void exttsp_order(const struct tsp_graph *graph, index_vector *order)
{
    struct solver solver = {.graph = graph};
    solver.positions = allocate(graph->nodes.count, sizeof *solver.positions);
    solver.chains = allocate(graph->nodes.count, sizeof *solver.chains);
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        vector_push(&solver.chains[i].nodes, i);
        solver.chains[i].count = (double)graph->nodes.items[i].count * graph->nodes.items[i].size;
        place_nodes(&solver, i);
    }
    for (uint32_t i = 0; i < graph->jumps.count; i++)
        file_jump(&solver, i);
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        score_chain(&solver, i);
    for (uint32_t i = 0; i < solver.pairs.count; i++)
        evaluate_pair(&solver, i);

    for (const struct merge *merge; (merge = best_merge(&solver));)
        apply_merge(&solver, *merge);
    concatenate_chains(&solver, order);

    for (size_t i = 0; i < graph->nodes.count; i++)
        chain_deinit(&solver.chains[i]);
    vector_for_each (pair, &solver.pairs)
        vector_deinit(&pair->jumps);
    vector_deinit(&solver.pairs);
    vector_deinit(&solver.winners);
    map_deinit(&solver.pair_numbers);
    free(solver.chains);
    free(solver.positions);
}
