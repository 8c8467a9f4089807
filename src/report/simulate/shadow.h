/* The *shadow* of a cache tells why the cache missed. It is a fully associative LRU cache of the same size that sees
 * the same accesses, and a history of the lines that the cache has ever held.
 *
 * A hit must stay cheap, so it only stores the time in `last_uses`. The order of the lines is worked out when one has
 * to go. New lines wait in a queue, in the order of their first use. A line that comes to its front, but has been used
 * again, moves to a heap by that later time; one that comes to the top of the heap with an outdated time sinks back
 * with its true one. So the earlier of the front and the top is the least recently used, once its time is true. */
#pragma once

#include "base/map.h"

enum miss_kind {
    MISS_COLD,      /* the cache has never held the line */
    MISS_CAPACITY,  /* the shadow has lost the line too */
    MISS_CONFLICT,  /* the shadow still has it */
    MISS_COHERENCE, /* another core's store took it away */
    MISS_KINDS,
};

#define NO_LINE UINT64_MAX

/* A place for one line. Places are numbered from one, so that zero ends a chain. */
struct shadow_place {
    uint64_t line;
    uint32_t next; /* in the chain of its bucket */
};

struct shadow_age {
    uint64_t time; /* at most that of the place's last use */
    uint32_t place;
};

struct shadow {
    struct shadow_place *places; /* NULL if the cache has no shadow */
    uint64_t *last_uses;         /* by place */
    struct shadow_age *queue;    /* a ring of `capacity` items, which holds the places that are not in the heap */
    uint32_t front;
    uint32_t back;
    uint32_t heap_count;
    struct shadow_age *heap; /* from index one, with the earliest time first */
    uint32_t *buckets;       /* by a line's hash: the first place of a chain */
    uint32_t bucket_shift;
    uint32_t count;
    uint32_t capacity;
    struct map history; /* by a group of 32 lines: two bits for each */
};

struct shadow_use {
    uint32_t place;
    bool is_hit;
    uint64_t evicted; /* the line that had to make room, or NO_LINE */
};

void shadow_init(uint32_t lines, struct shadow *shadow);
void shadow_deinit(struct shadow *shadow);

/* Accesses a line. Until it is evicted, the caller may note further uses by storing their time in last_uses[place].
 * `now` is a clock that advances with each use. */
struct shadow_use shadow_use(struct shadow *shadow, uint64_t line, uint64_t now);

/* Returns the kind of a miss of the real cache, and notes that the cache now holds the line. */
enum miss_kind shadow_explain_miss(struct shadow *shadow, uint64_t line, bool is_shadow_hit);

/* Notes that another core's store took the line from the real cache. */
void shadow_note_invalidation(struct shadow *shadow, uint64_t line);
