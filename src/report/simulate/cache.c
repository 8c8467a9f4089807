/* The slow half of the cache model: searching a set, replacing a line and invalidating one. Hits are inline in
 * cache.h. */
#include "report/simulate/cache.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <stdlib.h>

enum {
    MIN_HINTS = 4096
};

void cache_init(struct cache_shape shape, bool has_shadow, struct cache *cache)
{
    *cache = (struct cache){0};
    if (!shape.size)
        return;
    uint64_t count = shape.size / shape.line;
    uint64_t hints = max_u64(MIN_HINTS, UINT64_C(2) << (63 - __builtin_clzll(count)));
    *cache = (struct cache){allocate(count + 1, sizeof *cache->entries),
                            allocate(hints, sizeof *cache->hints),
                            hints - 1,
                            (uint32_t)__builtin_ctzll(shape.line),
                            (uint32_t)shape.ways,
                            count / shape.ways};
    for (uint64_t i = 0; i <= count; i++)
        cache->entries[i].line = NO_LINE;
    if (has_shadow)
        shadow_init((uint32_t)count, &cache->shadow);
}

void cache_deinit(struct cache *cache)
{
    free(cache->entries);
    free(cache->hints);
    shadow_deinit(&cache->shadow);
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

/* Returns the line's entry, or else the entry to replace. It takes one pass, with no branch that depends on the
 * data. */
static struct cache_entry *search_set(const struct cache *cache, uint64_t line)
{
    struct cache_entry *set = set_of(cache, line);
    struct cache_entry *best = set;
    uint64_t lowest = UINT64_MAX;
    for (struct cache_entry *entry = set; entry < set + cache->ways; entry++) {
        uint64_t rank = (entry->rank + 1) & -(uint64_t)(entry->line != line);
        best = rank < lowest ? entry : best;
        lowest = min_u64(lowest, rank);
    }
    return best;
}

/* Before an entry loses its line, the shadow takes back the time of its last use, if it reads that there. No processor
 * could predict a branch on that. */
static void leave_shadow(const struct cache *cache, const struct cache_entry *entry)
{
    struct shadow_place *place = &cache->shadow.places[entry->shadow_place];
    const uint64_t *const choices[] = {place->last_use, &place->time};
    place->time = *place->last_use;
    place->last_use = choices[place->last_use == &entry->rank];
}

static void use_shadow(struct cache *cache, struct cache_entry *entry, bool is_hit, enum policy policy, uint64_t now)
{
    struct shadow_use use = shadow_use(&cache->shadow, entry->line, now);
    entry->shadow_place = use.place;
    if (policy == POLICY_LRU)
        cache->shadow.places[use.place].last_use = &entry->rank;
    uint32_t *hint = &cache->hints[use.evicted & cache->hint_mask];
    const uint32_t choices[] = {*hint, cache->shadow.capacity}; /* the second is the entry that stays empty */
    *hint = choices[cache->entries[*hint].line == use.evicted];
    if (!is_hit)
        cache->last_miss = shadow_explain_miss(&cache->shadow, entry->line, use.is_hit);
}

bool cache_search_and_use(struct cache *cache, uint64_t line, enum policy policy, uint64_t now)
{
    struct cache_entry *entry = search_set(cache, line);
    bool is_hit = entry->line == line;
    cache->hints[line & cache->hint_mask] = (uint32_t)(entry - cache->entries);
    if (!is_hit && cache->shadow.places)
        leave_shadow(cache, entry);
    if (is_hit)
        cache_touch(entry, policy, now);
    else
        *entry = (struct cache_entry){line, policy == POLICY_LFU ? 1 : now};
    if (cache->shadow.places)
        use_shadow(cache, entry, is_hit, policy, now);
    return is_hit;
}

bool cache_invalidate(struct cache *cache, uint64_t address, uint64_t size)
{
    bool was_there = false;
    for (uint64_t line = address >> cache->line_bits;
         cache->entries && line <= (address + size - 1) >> cache->line_bits; line++) {
        struct cache_entry *entry = cache_find(cache, line);
        if (!entry)
            continue;
        leave_shadow(cache, entry);
        *entry = (struct cache_entry){NO_LINE, 0};
        shadow_note_invalidation(&cache->shadow, line);
        was_there = true;
    }
    return was_there;
}
