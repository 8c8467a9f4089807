/* A crossing is a range of instructions at which a copy and its original have the same registers, flags and stack. A
 * thread that is stopped there can be moved from one to the other by changing only its instruction pointer. There is
 * no crossing inside a probe. */
#pragma once

#include "binary/elf/origin.h"

/* For each offset below `size`, `copy + offset` and `original + offset` are the same place. Addresses are the
 * process's. The undo log holds these as they are. */
struct crossing {
    uint64_t copy;
    uint64_t original;
    uint64_t size;
};

typedef VECTOR(struct crossing) crossing_vector;

/* Derives the crossings from the address map of a rewritten file that is loaded with `bias`. They come sorted by
 * `copy`. */
struct error *crossings_find(const struct image *rewritten, uint64_t bias, crossing_vector *crossings);

/* These translate an address, and return zero if it lies in no crossing. */
uint64_t crossing_into_copy(const crossing_vector *crossings, uint64_t original);
uint64_t crossing_into_original(const crossing_vector *crossings, uint64_t copy);
