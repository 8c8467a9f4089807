/* Finds each old function's partner in the new build. The surest signs are tried first.
 *
 * A name or a hash that only one function on each side has gives the first pairs. These then lead to others: a linker
 * keeps functions in much the same order, and partners call much the same functions. Among the few candidates that
 * those two give, the one whose blocks look most like the old function's wins. */
#include "base/memory.h"
#include "base/threads/parallel.h"
#include "rewrite/profile/saved/matching.h"

#include <math.h>
#include <stddef.h>

enum {
    MIN_TELLING_SIZE = 8, /* in instructions; smaller functions have equal hashes by chance */
    NEIGHBOURS = 12,      /* how many functions to try on each side of the expected place */
    MAX_CALLEES = 256,    /* a caller with more unmatched callees than this says too little about any of them */
};

/* Rounds of matching by likeness ask for less and less, so that good pairs are not forestalled by poor ones. */
static const double LIKENESS_BY_ROUND[] = {0.9, 0.75, 0.6, 0.6, 0.45, 0.45};
static const double LOOSE_BLOCK_WORTH = 0.6; /* as a share of a strictly equal block's */
static const double REFERENCES_WORTH = 0.2;

struct matcher {
    struct matching *matching;
    struct function_fingerprint *fingerprints; /* for each new function */
    address_vector *block_keys;                /* for each new function that was looked into: its blocks', sorted */
};

static const struct saved_function *old_function(const struct matcher *matcher, uint32_t old)
{
    return &matcher->matching->saved->functions.items[old];
}

static bool is_free(const struct matcher *matcher, uint64_t new)
{
    const struct matching *matching = matcher->matching;
    return new < matching->program->functions.count && matching->partner_of_new[new] == NO_INDEX &&
           !matching->program->functions.items[new].stay_reason;
}

static void pair(struct matcher *matcher, uint32_t old, uint32_t new)
{
    matcher->matching->partner_of_old[old] = new;
    matcher->matching->partner_of_new[new] = old;
}

static void take_fingerprint(void *context, size_t index, size_t worker)
{
    (void)worker;
    const struct matcher *matcher = context;
    const struct program *program = matcher->matching->program;
    matcher->fingerprints[index] = fingerprint_function(program, &program->functions.items[index]);
}

static uint64_t strict_key(struct block_fingerprint fingerprint)
{
    return UINT64_C(1) << 32 | (uint64_t)fingerprint.strict << 8 | fingerprint.loose;
}

static uint64_t loose_key(struct block_fingerprint fingerprint)
{
    return (uint64_t)ending_flow(fingerprint.ending) << 8 | fingerprint.loose;
}

static const address_vector *block_keys_of(struct matcher *matcher, uint32_t new)
{
    const struct program *program = matcher->matching->program;
    address_vector *keys = &matcher->block_keys[new];
    if (keys->count)
        return keys;
    struct graph graph;
    graph_lift(program, &program->functions.items[new], WORLD_OPEN, &graph);
    vector_for_each (block, &graph.blocks) {
        struct block_fingerprint fingerprint = fingerprint_block(program, block->address, block->size);
        vector_push(keys, strict_key(fingerprint));
        vector_push(keys, loose_key(fingerprint));
    }
    addresses_sort_unique(keys);
    vector_trim(keys);
    graph_deinit(&graph);
    return keys;
}

static bool has_key(const address_vector *keys, uint64_t key)
{
    size_t place = vector_lower_bound(keys, key);
    return place < keys->count && keys->items[place] == key;
}

/* The share of the old function's executed instructions whose blocks the new function has too. */
static double share_of_blocks_found(struct matcher *matcher, uint32_t old, uint32_t new)
{
    const struct saved_profile *saved = matcher->matching->saved;
    const address_vector *keys = block_keys_of(matcher, new);
    double found = 0;
    double total = 0;
    vector_for_each (index, &matcher->matching->old_blocks[old]) {
        struct block_fingerprint fingerprint = saved->blocks.items[*index].fingerprint;
        double size = saved->profile.ranges.items[*index].instructions;
        if (has_key(keys, strict_key(fingerprint)))
            found += size;
        else if (has_key(keys, loose_key(fingerprint)))
            found += size * LOOSE_BLOCK_WORTH;
        total += size;
    }
    return total > 0 ? found / total : 0;
}

/* About one for the same code, and zero for unrelated code. Gives zero early if it cannot reach `needed`. */
static double likeness(struct matcher *matcher, uint32_t old, uint32_t new, double needed)
{
    const struct function_fingerprint *a = &old_function(matcher, old)->fingerprint;
    const struct function_fingerprint *b = &matcher->fingerprints[new];
    if (a->strict == b->strict)
        return 1 + REFERENCES_WORTH;
    double sizes = (1 + fmin(a->instructions, b->instructions)) / (1 + fmax(a->instructions, b->instructions));
    double bonus = a->references != b->references ? -REFERENCES_WORTH / 2 : a->references ? REFERENCES_WORTH : 0;
    if (a->loose == b->loose && a->instructions >= MIN_TELLING_SIZE)
        return sizes + bonus;
    return sizes + bonus < needed ? 0 : sizes * share_of_blocks_found(matcher, old, new) + bonus;
}

/* A hash of a fingerprint, by its offset there. */
static uint32_t hash_at(const struct function_fingerprint *fingerprint, size_t offset)
{
    return *(const uint32_t *)((const char *)fingerprint + offset);
}

/* Pairs the free functions whose hash at `offset` no other free function has, on either side. */
static void match_unique(struct matcher *matcher, size_t offset, uint32_t min_size, double min_likeness)
{
    const struct matching *matching = matcher->matching;
    struct map old_holders = {0}; /* how many have each hash */
    struct map new_holders = {0}; /* the index of the only one, plus one; or UINT64_MAX */
    for (uint32_t old = 0; old < matching->saved->functions.count; old++)
        if (matching->partner_of_old[old] == NO_INDEX)
            ++*map_at(&old_holders, hash_at(&old_function(matcher, old)->fingerprint, offset));
    for (uint32_t new = 0; new < matching->program->functions.count; new ++) {
        uint64_t *holder =
            is_free(matcher, new) ? map_at(&new_holders, hash_at(&matcher->fingerprints[new], offset)) : NULL;
        if (holder)
            *holder = *holder ? UINT64_MAX : new + UINT64_C(1);
    }
    for (uint32_t old = 0; old < matching->saved->functions.count; old++) {
        const struct function_fingerprint *fingerprint = &old_function(matcher, old)->fingerprint;
        uint32_t hash = hash_at(fingerprint, offset);
        uint64_t new = *map_at(&new_holders, hash) - 1;
        if (hash && matching->partner_of_old[old] == NO_INDEX && *map_at(&old_holders, hash) == 1 &&
            fingerprint->instructions >= min_size && is_free(matcher, new) &&
            (min_likeness <= 0 || likeness(matcher, old, (uint32_t) new, min_likeness) >= min_likeness))
            pair(matcher, old, (uint32_t) new);
    }
    map_deinit(&old_holders);
    map_deinit(&new_holders);
}

/* Pairs the old function with the likest free candidate, if that is like enough. Of equals, the first wins. */
static void match_likest(struct matcher *matcher, uint32_t old, const address_vector *candidates, double needed)
{
    uint32_t best = NO_INDEX;
    vector_for_each (candidate, candidates) {
        double value = is_free(matcher, *candidate) ? likeness(matcher, old, (uint32_t)*candidate, needed) : 0;
        if (value > needed) {
            needed = value;
            best = (uint32_t)*candidate;
        }
    }
    if (best != NO_INDEX)
        pair(matcher, old, best);
}

/* Looks for each unmatched function near where its last matched neighbour puts it, going forwards or backwards. */
static void match_neighbours(struct matcher *matcher, bool goes_backwards, double needed)
{
    const struct matching *matching = matcher->matching;
    uint32_t count = (uint32_t)matching->saved->functions.count;
    address_vector candidates = {0};
    uint64_t shift = 0; /* from an old function's ordinal to a new one's index; it may wrap round */
    for (uint32_t step = 0; step < count; step++) {
        uint32_t old = goes_backwards ? count - 1 - step : step;
        uint64_t ordinal = old_function(matcher, old)->ordinal;
        if (matching->partner_of_old[old] == NO_INDEX) {
            candidates.count = 0;
            for (uint64_t i = 0; i <= 2 * (uint64_t)NEIGHBOURS; i++) /* the nearest first */
                vector_push(&candidates, ordinal + shift + (i % 2 ? (i + 1) / 2 : 0 - i / 2));
            match_likest(matcher, old, &candidates, needed);
        }
        if (matching->partner_of_old[old] != NO_INDEX)
            shift = matching->partner_of_old[old] - ordinal;
    }
    vector_deinit(&candidates);
}

/* Lists the free functions that a new function calls or jumps to, in the order of the calls. */
static void list_free_callees(const struct matcher *matcher, uint32_t new, address_vector *callees)
{
    const struct program *program = matcher->matching->program;
    struct instruction_walk walk;
    instruction_walk_init(program, &program->functions.items[new], &walk);
    for (struct x86_outline outline; callees->count < MAX_CALLEES && next_instruction(&walk, &outline);) {
        const struct function *callee = x86_is_direct(&outline) ? program_function_at(program, outline.target) : NULL;
        if (callee && is_free(matcher, (uint64_t)(callee - program->functions.items)))
            vector_push(callees, (uint64_t)(callee - program->functions.items));
    }
}

/* Looks for the unmatched callees of a matched function among its partner's callees. */
static void match_callees(struct matcher *matcher, uint32_t caller, double needed)
{
    const struct matching *matching = matcher->matching;
    address_vector candidates = {0};
    bool has_listed = false;
    vector_for_each (index, &matching->old_blocks[caller]) {
        struct transfer_range range = old_transfers(matching, &matching->saved->profile.ranges.items[*index]);
        for (const struct transfer *call = range.first; call != range.end; call++) {
            bool is_direct = call->kind == TRANSFER_CALL || call->kind == TRANSFER_TAKEN;
            uint32_t old = is_direct ? old_function_at(matching, call->to) : NO_INDEX;
            if (old == NO_INDEX || matching->partner_of_old[old] != NO_INDEX)
                continue;
            if (!has_listed)
                list_free_callees(matcher, matching->partner_of_old[caller], &candidates);
            has_listed = true;
            match_likest(matcher, old, &candidates, needed);
        }
    }
    vector_deinit(&candidates);
}

static void match_by_context(struct matcher *matcher, double needed)
{
    match_neighbours(matcher, false, needed);
    match_neighbours(matcher, true, needed);
    for (uint32_t old = 0; old < matcher->matching->saved->functions.count; old++)
        if (matcher->matching->partner_of_old[old] != NO_INDEX)
            match_callees(matcher, old, needed);
}

static uint32_t *no_partners(size_t count)
{
    uint32_t *partners = allocate(count, sizeof *partners);
    for (size_t i = 0; i < count; i++)
        partners[i] = NO_INDEX;
    return partners;
}

void matching_init(const struct saved_profile *saved, const struct program *program, struct matching *matching)
{
    size_t count = saved->functions.count;
    *matching = (struct matching){saved, program, allocate(count, sizeof(index_vector)), no_partners(count),
                                  no_partners(program->functions.count)};
    for (uint32_t i = 0; i < saved->blocks.count; i++)
        if (saved->blocks.items[i].function != NO_INDEX)
            vector_push(&matching->old_blocks[saved->blocks.items[i].function], i);
}

void matching_deinit(struct matching *matching)
{
    for (size_t i = 0; i < matching->saved->functions.count; i++)
        vector_deinit(&matching->old_blocks[i]);
    free(matching->old_blocks);
    free(matching->partner_of_old);
    free(matching->partner_of_new);
}

void match_functions(struct matching *matching)
{
    size_t count = matching->program->functions.count;
    struct matcher matcher = {matching, allocate(count, sizeof *matcher.fingerprints),
                              allocate(count, sizeof *matcher.block_keys)};
    parallel_for(count, take_fingerprint, &matcher);

    match_unique(&matcher, offsetof(struct function_fingerprint, name), 0, 0);
    match_unique(&matcher, offsetof(struct function_fingerprint, strict), MIN_TELLING_SIZE, 0);
    match_unique(&matcher, offsetof(struct function_fingerprint, loose), 4 * MIN_TELLING_SIZE, 0.6);
    match_unique(&matcher, offsetof(struct function_fingerprint, references), MIN_TELLING_SIZE, 0.5);
    for (size_t round = 0; round < COUNT_OF(LIKENESS_BY_ROUND); round++)
        match_by_context(&matcher, LIKENESS_BY_ROUND[round]);

    for (size_t i = 0; i < count; i++)
        vector_deinit(&matcher.block_keys[i]);
    free(matcher.block_keys);
    free(matcher.fingerprints);
}
