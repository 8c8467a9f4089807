/* How a plan names the places that control goes to, while the copies have no addresses yet.
 *
 * A target is one 64-bit word, in one of four forms. Real addresses never have the high bits set.
 *
 *     bit 63 | block              a block of the same copy
 *     bit 62 | fragment | block   an internal entry of any copy
 *     bit 61 | address            the original code at that address, even if a copy has an entry there
 *     address                     the copy if one has an entry for that address; otherwise the original code
 */
#pragma once

#include "rewrite/program/graph.h"

struct target {
    uint64_t bits;
};

#define TARGET_IS_BLOCK (UINT64_C(1) << 63)
#define TARGET_IS_ORIGINAL (UINT64_C(1) << 61)

static inline struct target target_block(uint32_t block)
{
    return (struct target){TARGET_IS_BLOCK | block};
}

/* `address` may also be the result of internal_entry, or carry TARGET_IS_ORIGINAL. */
static inline struct target target_address(uint64_t address)
{
    return (struct target){address & ~TARGET_IS_BLOCK};
}

/* The target's block, or NO_INDEX if the target is an address. */
static inline uint32_t block_of_target(struct target target)
{
    return target.bits & TARGET_IS_BLOCK ? (uint32_t)target.bits : NO_INDEX;
}

/* Given to internal_entry in place of a block's index, this names the function's import entry (see imports.h). */
enum {
    IMPORT_ENTRY = (1 << 24) - 1
};

/* An internal entry is an entry of a copy that only other copies use. It has no original address, so this makes one
 * up from bit 62, the index of the function's first fragment, and the block's index. */
static inline uint64_t internal_entry(const struct function *function, uint32_t block)
{
    return UINT64_C(1) << 62 | (uint64_t)function->first_fragment << 24 | block;
}

/* If `address` is the made-up address of an import entry, returns the address of its function; otherwise zero. */
static inline uint64_t import_entry_function(const struct program *program, uint64_t address)
{
    bool is_import_entry = address >> 62 == 1 && (address & IMPORT_ENTRY) == IMPORT_ENTRY;
    return is_import_entry ? program->fragments.items[(uint32_t)(address >> 24)].start : 0;
}
