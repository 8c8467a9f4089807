/* A model of a set-associative cache, which tracks only which lines are present. A TLB is such a cache whose lines are
 * pages. A `line` argument is an address shifted right by the cache's `line_bits`. For one thread. */
#pragma once

#include "report/simulate/shadow.h"

/* Which line of a full set is replaced: the least recently used, the oldest, or the least frequently used. */
enum policy {
    POLICY_LRU,
    POLICY_FIFO,
    POLICY_LFU,
    POLICIES,
};

/* `size` and `line` are in bytes. `line` is a power of two, and `size` a multiple of `ways` times `line`. A size of
 * zero means that there is no such cache. */
struct cache_shape {
    uint64_t size;
    uint64_t ways;
    uint64_t line;
};

/* One way of one set. Entries never move. In a set, the entry with the lowest rank is replaced. */
struct cache_entry {
    uint64_t line;         /* an address shifted down by `line_bits`; NO_LINE if empty */
    uint64_t rank;         /* the time of the last use (LRU) or of the fill (FIFO), or the uses (LFU); zero if empty */
    uint32_t shadow_place; /* where the shadow has the line; valid while the hints lead here */
    bool is_owned;         /* no other core has the line */
};

struct cache {
    struct cache_entry *entries; /* set after set, and then one that stays empty; NULL if there is no such cache */
    uint32_t *hints; /* by a line's low bits: the entry where such a line was last seen, which saves a search */
    uint64_t hint_mask;
    uint32_t line_bits;
    uint32_t ways;
    uint64_t sets;
    struct shadow shadow;     /* no hint leads to a line that the shadow lacks, so that its next use brings it in */
    enum miss_kind last_miss; /* the kind of the latest miss, if there is a shadow */
};

void cache_init(struct cache_shape shape, bool has_shadow, struct cache *cache);
void cache_deinit(struct cache *cache);

/* Returns the entry that the hints suggest for a line. The caller must compare its `line`; if that differs, the line
 * may still be in another entry. */
static inline struct cache_entry *cache_guess(const struct cache *cache, uint64_t line)
{
    return &cache->entries[cache->hints[line & cache->hint_mask]];
}

/* Returns the line's entry, without counting that as a use; NULL if the line is absent. */
struct cache_entry *cache_find(const struct cache *cache, uint64_t line);

/* Updates an entry's rank for a hit. `now` is a clock that is above zero and never goes back. */
static inline void cache_touch(struct cache_entry *entry, enum policy policy, uint64_t now)
{
    entry->rank = policy == POLICY_LRU ? now : entry->rank + (policy == POLICY_LFU);
}

/* Tells the shadow of a hit in an entry that the hints led to. Under LRU it reads the entry's rank instead. */
static inline void cache_touch_shadow(const struct cache *cache, const struct cache_entry *entry, enum policy policy,
                                      uint64_t now)
{
    if (policy != POLICY_LRU && cache->shadow.places)
        cache->shadow.places[entry->shadow_place].time = now;
}

/* The part of cache_use for when the hint is wrong. */
bool cache_search_and_use(struct cache *cache, uint64_t line, enum policy policy, uint64_t now);

/* Accesses a line, and returns whether it was a hit. After a miss, the line has replaced another. */
static inline bool cache_use(struct cache *cache, uint64_t line, enum policy policy, uint64_t now)
{
    struct cache_entry *entry = cache_guess(cache, line);
    if (entry->line != line)
        return cache_search_and_use(cache, line, policy, now);
    cache_touch(entry, policy, now);
    cache_touch_shadow(cache, entry, policy, now);
    return true;
}

/* Removes the lines that hold any of these bytes, for another core's store. Returns whether there was one. */
bool cache_invalidate(struct cache *cache, uint64_t address, uint64_t size);
