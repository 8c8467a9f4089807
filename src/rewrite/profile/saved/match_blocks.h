/* Matches the blocks of two functions that are partners. Private to this folder; matching.h defines the words. */
#pragma once

#include "rewrite/profile/saved/matching.h"

struct old_block {
    uint64_t address;
    const struct profile_range *range;
    struct transfer_range transfers; /* that start at its end */
    struct block_fingerprint fingerprint;
    uint32_t partner; /* a block of the graph, or NO_INDEX */
    uint64_t callee;  /* the new address of the function that it calls, if that has a partner; else zero */
};

struct new_block {
    struct block_fingerprint fingerprint;
    uint32_t partner; /* an old block, or NO_INDEX */
};

struct block_matching {
    const struct matching *matching;
    const struct graph *graph;
    uint64_t old_address;         /* of the old function */
    VECTOR(struct old_block) old; /* sorted; only those that ran */
    VECTOR(struct new_block) new; /* one for each block of the graph */
};

/* `old` is the partner of the graph's function; with NO_INDEX, no block gets a partner. Any thread may call this. */
void block_matching_init(const struct matching *matching, uint32_t old, const struct graph *graph,
                         struct block_matching *blocks);
void block_matching_deinit(struct block_matching *blocks);

/* The old block that starts at `address`, or NULL. */
const struct old_block *old_block_at(const struct block_matching *blocks, uint64_t address);

/* The edge of the new graph that stands for one of a matched block's old edges; NULL if that is not known. */
const struct edge *partner_edge(const struct block_matching *blocks, const struct old_block *block,
                                const struct transfer *transfer);
