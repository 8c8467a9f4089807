/* Matches blocks by walking both graphs at once.
 *
 * Short blocks recur all over a function, so a hash alone tells little. But the successors of two partners are likely
 * to be partners too, and among those few a hash is enough. The walk starts at the entry. Where it breaks off, a search
 * finds a new start: the block from which a trial walk gets furthest. Both are run several times, and ask for less
 * likeness each time. */
#include "rewrite/profile/saved/match_blocks.h"

#include "base/memory.h"

enum likeness {
    UNLIKE,
    SAME_ENDING,
    SAME_LOOSE_HASH,
    SAME_STRICT_HASH,
};

enum {
    SEARCH_DISTANCE = 2048, /* how many blocks to try on each side of the expected place */
    TRIAL_BLOCKS = 32,      /* the most that one trial walk looks at */

    /* A trial walk scores a block's likeness for each of its instructions. */
    SURE_SCORE = 12 * SAME_STRICT_HASH,
    FAIR_SCORE = 3 * SAME_STRICT_HASH,
    KNOWN_CALLEE_SCORE = 3 * SAME_STRICT_HASH, /* is added for a call to the partner of the old callee */
    REJOIN_SCORE = 2 * SAME_STRICT_HASH,       /* is added where the walk arrives at two partners */
};

const struct old_block *old_block_at(const struct block_matching *blocks, uint64_t address)
{
    const struct old_block *block = vector_floor(&blocks->old, address);
    return block && block->address == address ? block : NULL;
}

static bool is_free(const struct block_matching *blocks, uint32_t new)
{
    return new < blocks->new.count && blocks->new.items[new].partner == NO_INDEX;
}

static void pair(struct block_matching *blocks, const struct old_block *old, uint32_t new)
{
    blocks->new.items[new].partner = (uint32_t)(old - blocks->old.items);
    blocks->old.items[old - blocks->old.items].partner = new;
}

/* A hash does not say which of the file's own functions a block calls, so the callees are compared here. */
static enum likeness likeness(const struct block_matching *blocks, const struct old_block *old, uint32_t new)
{
    struct block_fingerprint other = blocks->new.items[new].fingerprint;
    if (ending_flow(old->fingerprint.ending) != ending_flow(other.ending))
        return UNLIKE;
    if (old->callee)
        return old->callee == blocks->graph->blocks.items[new].target ? SAME_STRICT_HASH : SAME_ENDING;
    if (old->fingerprint.loose != other.loose)
        return SAME_ENDING;
    return old->fingerprint.strict == other.strict ? SAME_STRICT_HASH : SAME_LOOSE_HASH;
}

/* A block that is only a jump comes and goes with the order of the others. These two look past one. */
static const struct old_block *past_old_jump(const struct block_matching *blocks, const struct old_block *old)
{
    bool is_jump = old && ending_flow(old->fingerprint.ending) == X86_JUMP && old->range->instructions == 1 &&
                   old->transfers.first != old->transfers.end;
    const struct old_block *target = is_jump ? old_block_at(blocks, old->transfers.first->to) : NULL;
    return target ? target : old;
}

static uint32_t past_new_jump(const struct graph *graph, uint32_t new)
{
    const struct block *block = new == NO_INDEX ? NULL : &graph->blocks.items[new];
    bool is_jump = block && block->flow == X86_JUMP && block->instruction_count == 1 && block->edge_count;
    return is_jump && block_edges(graph, block)->block != NO_INDEX ? block_edges(graph, block)->block : new;
}

/* The edge that plays the transfer's part, going by the instructions alone: the only one, or the side of a branch that
 * is taken under the same condition. NULL if they do not tell. */
static const struct edge *edge_by_role(const struct block_matching *blocks, const struct old_block *old, uint32_t new,
                                       const struct transfer *transfer)
{
    const struct block *block = &blocks->graph->blocks.items[new];
    uint8_t difference = old->fingerprint.ending ^ blocks->new.items[new].fingerprint.ending;
    if (difference > 1 || block->table != NO_INDEX || !block->edge_count)
        return NULL;
    bool falls = (transfer->kind == TRANSFER_FALL) != (difference == 1); /* x86 inverts a condition by its low bit */
    return &block_edges(blocks->graph, block)[falls ? block->edge_count - 1 : 0];
}

/* The edge that leads to the partner of the transfer's target, or that leaves the function as the transfer does. */
static const struct edge *edge_by_target(const struct block_matching *blocks, const struct old_block *old,
                                         const struct transfer *transfer)
{
    const struct graph *graph = blocks->graph;
    const struct block *block = &graph->blocks.items[old->partner];
    const struct old_block *target = old_block_at(blocks, transfer->to);
    uint32_t direct = target ? target->partner : NO_INDEX;
    uint32_t beyond = target ? past_old_jump(blocks, target)->partner : NO_INDEX;
    const struct edge *found = NULL;
    for (const struct edge *edge = block_edges(graph, block); edge < block_edges(graph, block) + block->edge_count;
         edge++) {
        if (edge->block == direct && (direct != NO_INDEX || !target))
            return edge;
        if (beyond != NO_INDEX && past_new_jump(graph, edge->block) == beyond)
            found = edge;
    }
    return found;
}

const struct edge *partner_edge(const struct block_matching *blocks, const struct old_block *block,
                                const struct transfer *transfer)
{
    const struct edge *edge = edge_by_target(blocks, block, transfer);
    return edge ? edge : edge_by_role(blocks, block, block->partner, transfer);
}

/* The best free successor of the block's partner for `target`, or NO_INDEX. The edge with the same role needs less
 * likeness than the others, and only it may do without an equal hash. */
static uint32_t best_successor(const struct block_matching *blocks, const struct old_block *old,
                               const struct transfer *transfer, const struct old_block *target, enum likeness needed)
{
    const struct graph *graph = blocks->graph;
    const struct block *block = &graph->blocks.items[old->partner];
    const struct edge *same_role = edge_by_role(blocks, old, old->partner, transfer);
    uint32_t best = NO_INDEX;
    uint32_t best_score = 0;
    for (uint32_t i = 0; i < 2 * block->edge_count; i++) {
        const struct edge *edge = &block_edges(graph, block)[i % block->edge_count];
        uint32_t new = i < block->edge_count ? edge->block : past_new_jump(graph, edge->block);
        enum likeness value = is_free(blocks, new) ? likeness(blocks, target, new) : UNLIKE;
        uint32_t score = 2 * value + (edge == same_role ? 3 : 0);
        bool is_enough =
            value >= needed && (edge == same_role || value >= (same_role ? SAME_STRICT_HASH : SAME_LOOSE_HASH));
        if (is_enough && score > best_score) {
            best_score = score;
            best = new;
        }
    }
    return best;
}

/* Matches the successors of a matched block, and then theirs, for as long as they are like enough. */
static void walk_from(struct block_matching *blocks, const struct old_block *start, enum likeness needed)
{
    VECTOR(const struct old_block *) pending = {0};
    vector_push(&pending, start);
    for (size_t next = 0; next < pending.count; next++) {
        const struct old_block *old = pending.items[next];
        for (const struct transfer *transfer = old->transfers.first; transfer != old->transfers.end; transfer++) {
            const struct old_block *target = is_edge(transfer) ? old_block_at(blocks, transfer->to) : NULL;
            for (int tries = 2; tries-- && target && target->partner == NO_INDEX;
                 target = past_old_jump(blocks, target)) {
                uint32_t new = best_successor(blocks, old, transfer, target, needed);
                if (new == NO_INDEX)
                    continue;
                pair(blocks, target, new);
                vector_push(&pending, target);
            }
        }
    }
    vector_deinit(&pending);
}

static void walk(struct block_matching *blocks, enum likeness needed)
{
    vector_for_each (old, &blocks->old)
        if (old->partner != NO_INDEX)
            walk_from(blocks, old, needed);
}

/* If the function's code is unchanged, so are the offsets of its blocks. That tells apart what looks the same, such as
 * the cases of a switch. */
static void match_by_offset(struct block_matching *blocks)
{
    const struct graph *graph = blocks->graph;
    vector_for_each (old, &blocks->old) {
        uint32_t new = graph_block_at(graph, old->address - blocks->old_address + graph->function->address);
        if (!is_free(blocks, new) || graph->blocks.items[new].size != old->range->size ||
            blocks->new.items[new].fingerprint.strict != old->fingerprint.strict)
            continue;
        pair(blocks, old, new);
    }
}

static void match_entries(struct block_matching *blocks)
{
    const struct old_block *old = old_block_at(blocks, blocks->old_address);
    uint32_t new = graph_block_at(blocks->graph, blocks->graph->function->address);
    if (old && old->partner == NO_INDEX && is_free(blocks, new))
        pair(blocks, old, new);
}

struct trial {
    const struct old_block *old[TRIAL_BLOCKS];
    uint32_t new[TRIAL_BLOCKS];
    uint32_t count;
};

static void add_to_trial(struct trial *trial, const struct old_block *old, uint32_t new)
{
    for (uint32_t i = 0; i < trial->count; i++)
        if (trial->old[i] == old)
            return;
    if (trial->count == TRIAL_BLOCKS)
        return;
    trial->old[trial->count] = old;
    trial->new[trial->count++] = new;
}

/* How well a walk would go if these two were partners. Nothing is matched. */
static uint32_t score_trial(const struct block_matching *blocks, const struct old_block *start, uint32_t candidate)
{
    struct trial trial = {{start}, {candidate}, 1};
    uint32_t score = 0;
    for (uint32_t i = 0; i < trial.count; i++) {
        const struct old_block *old = trial.old[i];
        uint32_t new = trial.new[i];
        score += old->partner == new ? REJOIN_SCORE : 0;
        enum likeness value = old->partner == NO_INDEX && is_free(blocks, new) ? likeness(blocks, old, new) : UNLIKE;
        if (value < SAME_LOOSE_HASH)
            continue;
        score += value * old->range->instructions + (old->callee ? KNOWN_CALLEE_SCORE : 0);
        for (const struct transfer *transfer = old->transfers.first; transfer != old->transfers.end; transfer++) {
            const struct edge *edge = is_edge(transfer) ? edge_by_role(blocks, old, new, transfer) : NULL;
            const struct old_block *target =
                edge && edge->block != NO_INDEX ? old_block_at(blocks, transfer->to) : NULL;
            if (target)
                add_to_trial(&trial, past_old_jump(blocks, target), past_new_jump(blocks->graph, edge->block));
        }
    }
    return score;
}

/* The free block with the best trial, if that reaches `min_score`; else NO_INDEX. Of equals, the nearest wins. */
static uint32_t best_start(const struct block_matching *blocks, const struct old_block *old, uint32_t expected,
                           enum likeness needed, uint32_t min_score)
{
    uint32_t best = NO_INDEX;
    for (uint32_t i = 0; i <= 2 * min_u64(SEARCH_DISTANCE, blocks->new.count); i++) {
        uint32_t new = i % 2 ? expected + (i + 1) / 2 : expected - i / 2;
        uint32_t score =
            is_free(blocks, new) && likeness(blocks, old, new) >= needed ? score_trial(blocks, old, new) : 0;
        if (score >= min_score) {
            min_score = score + 1;
            best = new;
        }
    }
    return best;
}

/* Looks for each unmatched block, and walks on from those that it finds. Compilers keep blocks in much the same order,
 * so a block is expected behind the partner of the one before it. */
static void search(struct block_matching *blocks, enum likeness needed, uint32_t min_score)
{
    uint32_t expected = 0;
    vector_for_each (old, &blocks->old) {
        uint32_t new = old->partner == NO_INDEX ? best_start(blocks, old, expected, needed, min_score) : NO_INDEX;
        if (new != NO_INDEX) {
            pair(blocks, old, new);
            walk_from(blocks, old, needed);
        }
        expected = old->partner == NO_INDEX ? expected : old->partner + 1;
    }
}

/* The new address of the function that these transfers call; zero if there is none, or it has no partner. */
static uint64_t expected_callee(const struct matching *matching, struct transfer_range transfers)
{
    for (const struct transfer *transfer = transfers.first; transfer != transfers.end; transfer++)
        if (transfer->kind == TRANSFER_CALL)
            return new_function_address(matching, transfer->to);
    return 0;
}

static void list_blocks(struct block_matching *blocks, uint32_t function)
{
    const struct matching *matching = blocks->matching;
    vector_for_each (index, &matching->old_blocks[function]) {
        const struct profile_range *range = &matching->saved->profile.ranges.items[*index];
        vector_push(&blocks->old, (struct old_block){range->address, range, old_transfers(matching, range),
                                                     matching->saved->blocks.items[*index].fingerprint, NO_INDEX});
        vector_last(&blocks->old)->callee = expected_callee(matching, vector_last(&blocks->old)->transfers);
    }
    for (size_t i = 0; i < blocks->new.count; i++) {
        const struct block *block = &blocks->graph->blocks.items[i];
        blocks->new.items[i].fingerprint = fingerprint_block(matching->program, block->address, block->size);
    }
}

void block_matching_init(const struct matching *matching, uint32_t old, const struct graph *graph,
                         struct block_matching *blocks)
{
    *blocks = (struct block_matching){matching, graph};
    for (size_t i = 0; i < graph->blocks.count; i++)
        vector_push(&blocks->new, (struct new_block){.partner = NO_INDEX});
    if (old == NO_INDEX)
        return;
    const struct saved_function *function = &matching->saved->functions.items[old];
    blocks->old_address = function->address;
    list_blocks(blocks, old);
    if (function->fingerprint.loose == fingerprint_function(matching->program, graph->function).loose)
        match_by_offset(blocks);
    match_entries(blocks);
    walk(blocks, SAME_STRICT_HASH);
    search(blocks, SAME_STRICT_HASH, SURE_SCORE);
    walk(blocks, SAME_LOOSE_HASH);
    search(blocks, SAME_LOOSE_HASH, SURE_SCORE);
    search(blocks, SAME_STRICT_HASH, FAIR_SCORE);
    walk(blocks, SAME_LOOSE_HASH);
    search(blocks, SAME_LOOSE_HASH, FAIR_SCORE);
    walk(blocks, SAME_ENDING);
}

void block_matching_deinit(struct block_matching *blocks)
{
    vector_deinit(&blocks->old);
    vector_deinit(&blocks->new);
}
