/* The *shadow* of a cache tells why the cache missed. It is a fully associative LRU cache of the same size that sees
 * the same accesses, and a history of the lines that the cache has ever held.
 *
 * A hit must stay cheap, so it only stores the time; under LRU the cache does that anyway, and the shadow reads it
 * there. The order of the lines is worked out when one has to go: all are sorted into a queue by their last use. A line
 * that is used after that is younger than all the others in the queue, and is passed over. Once the queue is empty,
 * each line has been used or replaced, so sorting again takes constant time for each use. */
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
    const uint64_t *last_use; /* leads to `time`, or to where the cache keeps it */
    uint64_t time;
    uint32_t next; /* in the chain of its bucket */
};

struct shadow_age {
    uint64_t time; /* of the place's last use, when the queue was sorted */
    uint32_t place;
};

struct shadow {
    struct shadow_place *places; /* NULL if the cache has no shadow */
    struct shadow_age *queue;    /* of `capacity` items, the oldest first */
    struct shadow_age *spare;    /* as many, for sorting */
    uint32_t *buckets;           /* by a line's hash: the first place of a chain */
    uint32_t bucket_shift;
    uint32_t front; /* the queue's items before this one are done with */
    uint32_t count;
    uint32_t capacity;
    bool has_invalidations;
    struct map history; /* by a group of 32 lines: two bits for each */
};

struct shadow_use {
    uint32_t place;
    bool is_hit;
    uint64_t evicted; /* the line that had to make room, or NO_LINE */
};

void shadow_init(uint32_t lines, struct shadow *shadow);
void shadow_deinit(struct shadow *shadow);

/* Accesses a line. Until it is evicted, the caller may note further uses by storing their time where the place's
 * `last_use` leads, which is at first its `time`. `now` is a clock that advances with each use. */
struct shadow_use shadow_use(struct shadow *shadow, uint64_t line, uint64_t now);

/* Returns the kind of a miss of the real cache, and notes that the cache now holds the line. */
enum miss_kind shadow_explain_miss(struct shadow *shadow, uint64_t line, bool is_shadow_hit);

/* Notes that another core's store took the line from the real cache. */
void shadow_note_invalidation(struct shadow *shadow, uint64_t line);
