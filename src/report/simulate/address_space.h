/* Knows who owns each address of one process, as blocks, stacks and modules come and go. */
#pragma once

#include "report/simulate/handover.h"

/* A list of variables as it lies in the process. Each gets a range of its own when it is first used. */
struct placed_variables {
    struct memory_module *module;
    const data_variable_vector *variables;
    uint64_t bias;  /* what is added to their addresses */
    uint64_t start; /* of them all in the process; address_space_place sets this and `size` */
    uint64_t size;
};

/* To start, set `owners` in a zeroed one. It may not move. */
struct address_space {
    struct data_owners *owners;
    struct range_set ranges;
    struct handover handover;
    VECTOR(struct placed_variables) variables;
    extent_vector scratch;
};

/* Counts what was still undecided, and frees the space. */
void address_space_finish(struct address_space *space);

/* Finds what a thread sees at this address. Returns NULL if nothing is known to be there. Sets `*lasting` to the range,
 * if that is the answer for every thread for as long as range_holds says so. */
const struct extent *address_space_find(struct address_space *space, uint32_t thread, uint64_t address,
                                        const struct range **lasting);

/* Adds a block that the allocator has given out. Any block that still lies there is displaced. */
void address_space_allocate(struct address_space *space, struct extent block);

/* These replace whatever lies there. An extent without an owner only clears its addresses. */
void address_space_overwrite(struct address_space *space, struct extent extent);
void address_space_place(struct address_space *space, struct placed_variables variables);

/* Removes the block that starts at this address, and returns it; or, if there is none, an extent without an owner.
 * With `has_other_threads`, the block may be one that another thread has yet to allocate. */
struct extent address_space_free(struct address_space *space, const struct turn *turn, uint64_t start,
                                 bool has_other_threads);

/* As munmap. */
void address_space_unmap(struct address_space *space, uint32_t thread, uint64_t start, uint64_t size);

/* Fills an empty vector with what a forked child inherits: all but the variables, which it places for itself. */
void address_space_list(const struct address_space *space, extent_vector *extents);
