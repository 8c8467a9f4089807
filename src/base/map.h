/* A hash map from 64-bit keys to 64-bit values. A zeroed map is empty. UINT64_MAX is no valid key.
 * Any number of threads may read a map that none is changing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_bucket {
    uint64_t key_plus_one; /* zero marks a free bucket */
    uint64_t value;
};

struct map {
    struct map_bucket *buckets;
    size_t count;
    size_t capacity; /* zero or a power of two */
};

/* Points to the value of `key`, which is added with the value zero if it is new. The next map_at invalidates the
 * pointer. */
uint64_t *map_at(struct map *map, uint64_t key);

bool map_find(const struct map *map, uint64_t key, uint64_t *value);
void map_deinit(struct map *map);

/* The first used bucket from `bucket` on, or NULL. */
const struct map_bucket *map_next_used(const struct map *map, const struct map_bucket *bucket);

/* Visits each used bucket, in no particular order. */
#define map_for_each(bucket, map)                                                                                      \
    for (const struct map_bucket *(bucket) = map_next_used(map, (map)->buckets); (bucket);                             \
         (bucket) = map_next_used(map, (bucket) + 1))
