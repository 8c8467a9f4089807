/* Chooses between the short and the long form of each branch in a run of code. */
#pragma once

#include "base/numbers.h"

#include <stddef.h>

/* `fixed_size` bytes, then a branch if `long_size` is not zero. */
struct relax_piece {
    uint32_t fixed_size;
    uint32_t target; /* the piece that the branch goes to; NO_INDEX if that lies outside the run */
    uint8_t short_size;
    uint8_t long_size;

    bool is_short; /* results */
    uint32_t offset;
};

/* Returns the run's size. */
uint32_t relax(struct relax_piece *pieces, size_t count);

uint32_t relax_piece_end(const struct relax_piece *piece);
