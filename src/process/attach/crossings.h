/* Where a stopped thread can be moved between a copy and the original, by changing only its instruction pointer. */
#pragma once

#include "binary/elf/origin.h"

/* The state at `copy` plus an offset below `size` is that at `original` plus the same. Addresses are the process's. */
struct crossing {
    uint64_t copy;
    uint64_t original;
    uint64_t size;
};

typedef VECTOR(struct crossing) crossing_vector;

/* They come sorted by `copy`. */
struct error *crossings_find(const struct image *rewritten, uint64_t bias, crossing_vector *crossings);

/* Both give zero if there is no such place. */
uint64_t crossing_into_copy(const crossing_vector *crossings, uint64_t original);
uint64_t crossing_into_original(const crossing_vector *crossings, uint64_t copy);
