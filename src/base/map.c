#include "base/map.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <stdlib.h>

static struct map_slot *slot_for(const struct map *map, uint64_t key_plus_one)
{
    uint64_t seed = key_plus_one;
    for (uint64_t index = random_next(&seed);; index++) {
        struct map_slot *slot = &map->slots[index & (map->capacity - 1)];
        if (slot->key_plus_one == key_plus_one || !slot->key_plus_one)
            return slot;
    }
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = max_u64(16, old.capacity * 2);
    map->slots = allocate(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key_plus_one)
            *slot_for(map, old.slots[i].key_plus_one) = old.slots[i];
    free(old.slots);
}

uint64_t *map_at(struct map *map, uint64_t key)
{
    if (map->count * 2 >= map->capacity)
        grow(map);
    struct map_slot *slot = slot_for(map, key + 1);
    if (!slot->key_plus_one) {
        slot->key_plus_one = key + 1;
        map->count++;
    }
    return &slot->value;
}

bool map_find(const struct map *map, uint64_t key, uint64_t *value)
{
    if (!map->count)
        return false;
    const struct map_slot *slot = slot_for(map, key + 1);
    if (slot->key_plus_one)
        *value = slot->value;
    return slot->key_plus_one != 0;
}

void map_deinit(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}

const struct map_slot *map_next_used(const struct map *map, const struct map_slot *slot)
{
    for (; slot && slot < map->slots + map->capacity; slot++)
        if (slot->key_plus_one)
            return slot;
    return NULL;
}
