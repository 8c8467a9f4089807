#include "simulate/cache.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <stdlib.h>

enum {
    MIN_HINTS = 4096
};

void cache_init(struct cache_shape shape, struct cache *cache)
{
    *cache = (struct cache){0};
    if (!shape.size)
        return;
    uint64_t count = shape.size / shape.line;
    uint64_t hints = max_u64(MIN_HINTS, UINT64_C(2) << (63 - __builtin_clzll(count)));
    *cache = (struct cache){allocate(count, sizeof *cache->entries),
                            allocate(hints, sizeof *cache->hints),
                            hints - 1,
                            (uint32_t)__builtin_ctzll(shape.line),
                            (uint32_t)shape.ways,
                            count / shape.ways,
                            allocate(count, sizeof *cache->is_owned)};
    for (uint64_t i = 0; i < count; i++)
        cache->entries[i].line = NO_LINE;
}

void cache_deinit(struct cache *cache)
{
    free(cache->entries);
    free(cache->hints);
    free(cache->is_owned);
}

static struct cache_entry *set_of(const struct cache *cache, uint64_t line)
{
    bool is_power_of_two = !(cache->sets & (cache->sets - 1));
    return &cache->entries[(is_power_of_two ? line & (cache->sets - 1) : line % cache->sets) * cache->ways];
}

struct cache_entry *cache_find(const struct cache *cache, uint64_t line)
{
    if (cache_guess(cache, line)->line == line)
        return cache_guess(cache, line);
    for (struct cache_entry *entry = set_of(cache, line), *end = entry + cache->ways; entry < end; entry++)
        if (entry->line == line)
            return entry;
    return NULL;
}

static struct cache_entry *replace(struct cache *cache, uint64_t line, uint64_t rank)
{
    struct cache_entry *set = set_of(cache, line);
    uint64_t lowest = set[0].rank;
    uint32_t victim = 0;
    for (uint32_t way = 1; way < cache->ways; way++) {
        victim = set[way].rank < lowest ? way : victim;
        lowest = min_u64(lowest, set[way].rank);
    }
    set[victim] = (struct cache_entry){line, rank};
    cache->is_owned[set + victim - cache->entries] = false;
    return set + victim;
}

bool cache_use(struct cache *cache, uint64_t line, enum policy policy, uint64_t now)
{
    struct cache_entry *found = cache_find(cache, line);
    if (found)
        cache_touch(found, policy, now);
    struct cache_entry *entry = found ? found : replace(cache, line, policy == POLICY_LFU ? 1 : now);
    cache->hints[line & cache->hint_mask] = (uint32_t)(entry - cache->entries);
    return found;
}

bool cache_invalidate(struct cache *cache, uint64_t address, uint64_t size)
{
    bool was_there = false;
    for (uint64_t line = address >> cache->line_bits;
         cache->entries && line <= (address + size - 1) >> cache->line_bits; line++) {
        struct cache_entry *entry = cache_find(cache, line);
        if (entry)
            *entry = (struct cache_entry){NO_LINE, 0};
        was_there |= entry != NULL;
    }
    return was_there;
}
