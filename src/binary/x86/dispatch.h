/* Recognizes a "dispatch": the instructions that jump through a jump table. There are three forms.
 *
 *     jmp    *table(base, index, 8)            a table of pointers
 *
 *     mov    table(base, index, 8), loaded     a table of pointers
 *     jmp    *loaded
 *
 *     movslq (base, index, 4), loaded          a table of offsets from an "anchor"
 *     add    anchor, loaded
 *     jmp    *loaded
 *
 * Unrelated instructions may lie between those of a dispatch. The base and the anchor are usually the table's own
 * address. In a table of differences of labels the anchor is a label, which code at a fixed address adds as a
 * constant. */
#pragma once

#include "binary/x86/decode.h"

/* The form of one dispatch. `base`, `index`, `loaded`, `anchor` and `result` are registers, or X86_NO_REGISTER. */
struct x86_dispatch {
    int32_t displacement; /* of the load */
    int32_t fixed_anchor; /* what is added to an offset when `anchor` is no register */
    uint8_t entry_size;   /* 8 for pointers, 4 for offsets */
    uint8_t index_step;   /* 1, or the entry's size when the index counts bytes */
    uint8_t base;
    uint8_t index;
    uint8_t loaded; /* X86_NO_REGISTER when the jump itself loads */
    uint8_t anchor;
    uint8_t result;        /* the register that is jumped through */
    uint8_t load_position; /* how many instructions before the jump the load is */
    uint8_t add_position;  /* how many before the jump the anchor is added; zero for pointers */
    bool index_is_spare;   /* no instruction between the load and the jump uses the index register */
};

/* Matches a dispatch that ends with `jump`. That must point into an array in which the `preceding` instructions
 * before it run straight into it. */
bool x86_match_dispatch(const struct x86_instruction *jump, size_t preceding, struct x86_dispatch *dispatch);

/* In position-independent code a cloned table of pointers holds offsets instead, since it gets no relocations.
 * Returns the register that such an offset is loaded into. */
uint8_t x86_dispatch_temporary(const struct x86_dispatch *dispatch);

/* Whether the instruction puts a constant address in its destination register: by a RIP-relative `lea`, or, in a
 * file at a fixed address, by a `mov` of an immediate. */
bool x86_loads_address(const struct x86_instruction *instruction, bool position_independent, uint64_t *address);

/* The low `size` bytes of a register or of memory, as an unsigned number. */
struct x86_value {
    struct x86_operand place;
    uint8_t size;
};

/* A search for a limit on a dispatch's index. The caller walks back from the load along the one path that leads to
 * it. The search follows the index through moves, and looks for a mask, a load of one byte, or the usual check:
 *
 *     cmp   $limit, index
 *     ja    default
 */
struct x86_bound_search {
    uint64_t count;  /* the result: if not zero, the index is below it */
    bool is_checked; /* `count` comes from a comparison, so it is the table's size and not just a limit on it */

    struct x86_value index;    /* where the index is, at the instruction that the walk has reached */
    struct x86_value compared; /* likewise for what the check compares; its size is zero until one is found */
    uint64_t compared_count;   /* the check ensures that `compared` is below this */
    uint8_t passed_condition;  /* what held at a branch whose `cmp` is still sought; zero if none */
};

/* Starts a search for the limit of register `index`. */
void x86_bound_search_init(struct x86_bound_search *search, uint8_t index);

/* Steps back over one instruction. If that is a branch, `was_taken` tells which edge the path follows. Returns
 * whether the search should go on. */
bool x86_bound_search_step(struct x86_bound_search *search, const struct x86_instruction *instruction, bool was_taken);
