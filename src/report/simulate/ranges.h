/* A set of disjoint ranges of addresses, each of which belongs to one owner of data. Millions of small ranges may come
 * and go, so those are listed by page; large ones are in one sorted list.
 *
 * A range's memory is only ever reused for another range. So a stale pointer is safe to test with range_holds. */
#pragma once

#include "base/map.h"
#include "base/vector.h"

/* A heap block, a variable or a stack; or what is left of one after a part was cut out. */
struct extent {
    uint64_t start;
    uint64_t size;
    uint64_t origin; /* where the whole began */
    struct data_owner *owner;
    uint32_t thread;    /* the number of the one that allocated it */
    bool has_fields;    /* its size agrees with the owner's type */
    bool is_mapping;    /* it came from mmap, and may be given up in parts */
    bool has_vague_end; /* its size is a guess, so it gives way to any other block */
};

struct range {
    const struct range_set *set; /* NULL while it is unused, or while not all threads see it */
    struct extent extent;
    bool is_contested; /* it may have displaced a block; see handover.h */
    uint32_t freeing_turn;
    const struct turn *freer; /* if the block lingers, the thread that freed it in that turn; otherwise NULL */
};

struct listed_range {
    uint64_t start;
    struct range *range;
};

typedef VECTOR(struct listed_range) range_list;
typedef VECTOR(struct extent) extent_vector;

/* A zeroed set is empty. It may not move. */
struct range_set {
    struct map pages; /* by a page's number: a pointer to the range_list of the small ranges that touch it */
    range_list large;
    VECTOR(struct range *) unused;
    VECTOR(struct range *) slabs;
};

void range_set_deinit(struct range_set *set);

/* The range that holds the address, or NULL. */
struct range *range_set_find(const struct range_set *set, uint64_t address);

/* The extent must not be empty, wrap around, or overlap any in the set. */
struct range *range_set_add(struct range_set *set, struct extent extent);
void range_set_remove(struct range_set *set, struct range *range);

/* Appends copies of the extents that overlap these addresses, in no particular order. */
void range_set_list(const struct range_set *set, uint64_t start, uint64_t size, extent_vector *extents);

/* Takes these addresses out of the set. A range that reaches beyond them keeps its other parts. */
void range_set_cut(struct range_set *set, uint64_t start, uint64_t size);

static inline bool range_holds(const struct range *range, const struct range_set *set, uint64_t address)
{
    return range->set == set && address - range->extent.start < range->extent.size;
}
