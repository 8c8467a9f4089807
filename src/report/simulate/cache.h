/* A set-associative cache. A TLB is one whose lines are pages. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum policy {
    POLICY_LRU,
    POLICY_FIFO,
    POLICY_LFU,
    POLICIES,
};

/* The line is a power of two, and the size a multiple of ways times line. A size of zero means no cache. */
struct cache_shape {
    uint64_t size;
    uint64_t ways;
    uint64_t line;
};

/* Entries never move. Of a set, the one with the lowest rank is replaced; an empty one has rank zero. */
struct cache_entry {
    uint64_t line; /* an address shifted down by `line_bits`; NO_LINE if empty */
    uint64_t rank;
};

#define NO_LINE UINT64_MAX

struct cache {
    struct cache_entry *entries;
    uint32_t *hints; /* by a line's low bits, where such a line was last seen, which saves searching its set */
    uint64_t hint_mask;
    uint32_t line_bits;
    uint32_t ways;
    uint64_t sets;
    bool *is_owned; /* by entry: no other core has the line */
};

void cache_init(struct cache_shape shape, struct cache *cache);
void cache_deinit(struct cache *cache);

/* The line's entry, if that has the line; but it may be elsewhere. */
static inline struct cache_entry *cache_guess(const struct cache *cache, uint64_t line)
{
    return &cache->entries[cache->hints[line & cache->hint_mask]];
}

/* NULL if the line is absent. */
struct cache_entry *cache_find(const struct cache *cache, uint64_t line);

/* `now` is above zero, and never goes back. */
static inline void cache_touch(struct cache_entry *entry, enum policy policy, uint64_t now)
{
    entry->rank = policy == POLICY_LRU ? now : entry->rank + (policy == POLICY_LFU);
}

bool cache_search_and_use(struct cache *cache, uint64_t line, enum policy policy, uint64_t now);

/* Returns whether the line was there, as it is afterwards. */
static inline bool cache_use(struct cache *cache, uint64_t line, enum policy policy, uint64_t now)
{
    struct cache_entry *entry = cache_guess(cache, line);
    if (entry->line != line)
        return cache_search_and_use(cache, line, policy, now);
    cache_touch(entry, policy, now);
    return true;
}

/* Returns whether any of these bytes was there. */
bool cache_invalidate(struct cache *cache, uint64_t address, uint64_t size);
