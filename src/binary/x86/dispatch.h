/* The instruction sequences that jump through a table:
 *
 *     jmp *table(base, index, 8)                                         pointers
 *     mov table(base, index, 8), loaded;    jmp *loaded                  pointers
 *     movslq (base, index, 4), loaded;    add anchor, loaded;    jmp *loaded    offsets from an anchor
 *
 * Unrelated instructions may lie between them. The base and the anchor are usually the table's own address.
 * For differences of labels the anchor is a label, which code at a fixed address adds as a constant. */
#pragma once

#include "binary/x86/decode.h"

struct x86_dispatch {
    int32_t displacement;
    int32_t fixed_anchor; /* what is added to an offset when `anchor` is no register */
    uint8_t entry_size;   /* 8 for pointers, 4 for offsets */
    uint8_t index_step;   /* 1, or the entry's size when the index counts bytes */
    uint8_t base;
    uint8_t index;
    uint8_t loaded; /* X86_NO_REGISTER when the jump itself loads */
    uint8_t anchor;
    uint8_t result;        /* the register that is jumped through */
    uint8_t load_position; /* in instructions, counted back from the jump */
    uint8_t add_position;
    bool index_is_spare; /* nothing between the load and the jump uses it */
};

/* Matches a dispatch that ends with `jump`. The `preceding` instructions before it in memory run straight into it. */
bool x86_match_dispatch(const struct x86_instruction *jump, size_t preceding, struct x86_dispatch *dispatch);

/* In position-independent code a cloned table of pointers holds offsets instead, since it gets no relocations.
 * This is the register that the offset is loaded into. */
uint8_t x86_dispatch_temporary(const struct x86_dispatch *dispatch);

/* The constant that the instruction puts in its destination register, if it does. */
bool x86_loads_address(const struct x86_instruction *instruction, bool position_independent, uint64_t *address);

/* The low `size` bytes of a register or of memory, as an unsigned number. */
struct x86_value {
    struct x86_operand place;
    uint8_t size;
};

/* Walks back from a dispatch along the one path that leads to it, looking for a limit on the index. */
struct x86_bound_search {
    uint64_t count;  /* when not zero, the index is below it */
    bool is_checked; /* `count` comes from a comparison, so it is the table's size and not just a limit on it */

    struct x86_value index;
    struct x86_value compared; /* its size is zero until a comparison is found */
    uint64_t compared_count;
    uint8_t passed_condition; /* true of a branch whose comparison is still sought; zero if none */
};

void x86_bound_search_init(struct x86_bound_search *search, uint8_t index);

/* Takes the next instruction back; `was_taken` tells how a branch was left. Returns whether to go on. */
bool x86_bound_search_step(struct x86_bound_search *search, const struct x86_instruction *instruction, bool was_taken);
