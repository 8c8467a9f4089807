/* What the steps of matching a stale profile share. Private to this folder.
 *
 * "Old" functions and blocks are those of the saved profile, and "new" ones those of the program. Two that have been
 * matched are "partners". Nothing has more than one partner. */
#pragma once

#include "rewrite/profile/saved/saved_profile.h"

struct matching {
    const struct saved_profile *saved;
    const struct program *program;
    index_vector *old_blocks; /* for each old function: the indexes of its ranges, ascending */
    uint32_t *partner_of_old; /* for each old function: the index of a new one, or NO_INDEX */
    uint32_t *partner_of_new; /* the reverse */
};

/* Starts with no partners. The profile and the program must outlive the matching. */
void matching_init(const struct saved_profile *saved, const struct program *program, struct matching *matching);
void matching_deinit(struct matching *matching);

/* Fills in the partners of as many functions as can be recognized. */
void match_functions(struct matching *matching);

/* The old function that starts at `address`, or NO_INDEX. */
static inline uint32_t old_function_at(const struct matching *matching, uint64_t address)
{
    const struct saved_function *function = vector_floor(&matching->saved->functions, address);
    return function && function->address == address ? (uint32_t)(function - matching->saved->functions.items)
                                                    : NO_INDEX;
}

/* The new address of the function that started at this old address; zero if it has no partner. */
static inline uint64_t new_function_address(const struct matching *matching, uint64_t old_address)
{
    uint32_t old = old_function_at(matching, old_address);
    uint32_t partner = old == NO_INDEX ? NO_INDEX : matching->partner_of_old[old];
    return partner == NO_INDEX ? 0 : matching->program->functions.items[partner].address;
}

/* The transfers that start at the end of an old range. */
static inline struct transfer_range old_transfers(const struct matching *matching, const struct profile_range *range)
{
    return profile_transfers_from(&matching->saved->profile, range->address + range->size - 1, 1);
}

/* Whether the transfer is a jump, a branch or a fall through, as an edge of a graph is. */
static inline bool is_edge(const struct transfer *transfer)
{
    return transfer->kind == TRANSFER_FALL || transfer->kind == TRANSFER_TAKEN;
}
