/* Fingerprints: hashes by which code is recognized in another build of the same program.
 *
 * None depends on an address, on alignment padding, or on the length of a branch. A strict hash covers everything else
 * in the instructions, with the strings and imports that they refer to. A loose hash covers only which operations
 * occur, so it survives changes of registers, offsets, constants and order.
 *
 * Saved profiles hold these hashes. If they are ever computed differently, that format needs a new version. */
#pragma once

#include "rewrite/program/program.h"

/* The hashes are short, since a block is looked for only within its function, and its neighbours settle any doubt. */
struct block_fingerprint {
    uint16_t strict;
    uint8_t loose;
    uint8_t ending; /* the last instruction's x86_flow in the high four bits, and its condition in the low four */
};

static inline uint8_t ending_flow(uint8_t ending)
{
    return ending >> 4;
}

/* A hash is zero if there is nothing to hash. */
struct function_fingerprint {
    uint32_t name;
    uint32_t strict;
    uint32_t loose;
    uint32_t references; /* of the set of strings and imports that the function uses */
    uint32_t instructions;
};

/* Any thread may call these. A block is the `size` bytes of code at `address`. */
struct block_fingerprint fingerprint_block(const struct program *program, uint64_t address, uint32_t size);
struct function_fingerprint fingerprint_function(const struct program *program, const struct function *function);
