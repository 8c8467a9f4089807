/* Branch relaxation: chooses between the short and the long form of each branch in a contiguous range of code. It
 * knows only sizes, and nothing of instructions. */
#pragma once

#include "base/numbers.h"

#include <stddef.h>

/* A piece of the code: `fixed_size` bytes, and then a branch unless `long_size` is zero. */
struct relax_piece {
    uint32_t fixed_size;
    uint32_t target; /* the piece that the branch goes to; NO_INDEX if that lies outside the code */
    uint8_t short_size;
    uint8_t long_size;

    /* relax sets `is_short` and `offset`. */
    bool is_short;
    uint32_t offset;
};

/* Lays the pieces out one behind the other, with short branches where they reach. Returns the size of them all. */
uint32_t relax(struct relax_piece *pieces, size_t count);

/* The offset behind the piece's branch. */
uint32_t relax_piece_end(const struct relax_piece *piece);
