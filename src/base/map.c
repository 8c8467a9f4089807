/* The hash map uses open addressing with linear probing, and doubles when it is half full. */
#include "base/map.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <stdlib.h>

/* The bucket that holds the key, or else the free bucket where it would go. */
static struct map_bucket *bucket_for(const struct map *map, uint64_t key_plus_one)
{
    uint64_t seed = key_plus_one;
    for (uint64_t index = random_next(&seed);; index++) {
        struct map_bucket *bucket = &map->buckets[index & (map->capacity - 1)];
        if (bucket->key_plus_one == key_plus_one || !bucket->key_plus_one)
            return bucket;
    }
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = max_u64(16, old.capacity * 2);
    map->buckets = allocate(map->capacity, sizeof *map->buckets);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.buckets[i].key_plus_one)
            *bucket_for(map, old.buckets[i].key_plus_one) = old.buckets[i];
    free(old.buckets);
}

uint64_t *map_at(struct map *map, uint64_t key)
{
    if (map->count * 2 >= map->capacity)
        grow(map);
    struct map_bucket *bucket = bucket_for(map, key + 1);
    if (!bucket->key_plus_one) {
        bucket->key_plus_one = key + 1;
        map->count++;
    }
    return &bucket->value;
}

bool map_find(const struct map *map, uint64_t key, uint64_t *value)
{
    if (!map->count)
        return false;
    const struct map_bucket *bucket = bucket_for(map, key + 1);
    if (bucket->key_plus_one)
        *value = bucket->value;
    return bucket->key_plus_one != 0;
}

void map_deinit(struct map *map)
{
    free(map->buckets);
    *map = (struct map){0};
}

const struct map_bucket *map_next_used(const struct map *map, const struct map_bucket *bucket)
{
    for (; bucket && bucket < map->buckets + map->capacity; bucket++)
        if (bucket->key_plus_one)
            return bucket;
    return NULL;
}
