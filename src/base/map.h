/* A hash map from 64-bit keys to 64-bit values. A zeroed map is empty. UINT64_MAX is no valid key.
 * Any number of threads may read a map that none is changing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_slot {
    uint64_t key_plus_one; /* zero marks a free slot */
    uint64_t value;
};

struct map {
    struct map_slot *slots;
    size_t count;
    size_t capacity;
};

/* The value of `key`, added as zero if it is new. The pointer holds until the next call. */
uint64_t *map_at(struct map *map, uint64_t key);

bool map_find(const struct map *map, uint64_t key, uint64_t *value);
void map_deinit(struct map *map);

/* The first used slot from `slot` on, or NULL. */
const struct map_slot *map_next_used(const struct map *map, const struct map_slot *slot);

#define map_for_each(slot, map)                                                                                        \
    for (const struct map_slot *(slot) = map_next_used(map, (map)->slots); (slot);                                     \
         (slot) = map_next_used(map, (slot) + 1))
