/* Keeps the lists of a set of ranges. */
#include "report/simulate/ranges.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <string.h>

enum {
    LARGEST_SMALL_RANGE = 8 * PAGE_BYTES,
    SLAB_RANGES = 256,
};

void range_set_deinit(struct range_set *set)
{
    map_for_each (page, &set->pages) {
        vector_deinit((range_list *)page->value);
        free((range_list *)page->value);
    }
    vector_for_each (slab, &set->slabs)
        free(*slab);
    map_deinit(&set->pages);
    vector_deinit(&set->large);
    vector_deinit(&set->unused);
    vector_deinit(&set->slabs);
}

static range_list *list_of_page(const struct range_set *set, uint64_t page)
{
    uint64_t list;
    return map_find(&set->pages, page, &list) ? (range_list *)list : NULL;
}

/* How many of the ranges start at or below the address. The search has no branch that depends on it. */
static size_t count_up_to(const range_list *list, uint64_t address)
{
    size_t low = 0;
    for (size_t count = list->count; count > 1; count -= count / 2)
        low += list->items[low + count / 2].start <= address ? count / 2 : 0;
    return low + (list->count && list->items[low].start <= address);
}

static struct range *find_in_list(const range_list *list, uint64_t address)
{
    size_t count = list ? count_up_to(list, address) : 0;
    struct range *range = count ? list->items[count - 1].range : NULL;
    return range && in_range(address, range->extent.start, range->extent.size) ? range : NULL;
}

struct range *range_set_find(const struct range_set *set, uint64_t address)
{
    struct range *range = find_in_list(list_of_page(set, address / PAGE_BYTES), address);
    return range ? range : find_in_list(&set->large, address);
}

static void add_to_list(range_list *list, struct range *range)
{
    size_t place = count_up_to(list, range->extent.start);
    vector_reserve(list, list->count + 1);
    memmove(list->items + place + 1, list->items + place, (list->count++ - place) * sizeof *list->items);
    list->items[place] = (struct listed_range){range->extent.start, range};
}

static void remove_from_list(range_list *list, const struct range *range)
{
    size_t next = count_up_to(list, range->extent.start);
    memmove(list->items + next - 1, list->items + next, (list->count-- - next) * sizeof *list->items);
}

static void change_lists(struct range_set *set, struct range *range, bool is_added)
{
    const struct extent *extent = &range->extent;
    bool is_large = extent->size > LARGEST_SMALL_RANGE;
    uint64_t last = (extent->start + (is_large ? 0 : extent->size - 1)) / PAGE_BYTES;
    for (uint64_t page = extent->start / PAGE_BYTES; page <= last; page++) {
        range_list *list = is_large ? &set->large : list_of_page(set, page);
        if (!list)
            *map_at(&set->pages, page) = (uintptr_t)(list = allocate(1, sizeof *list));
        if (is_added)
            add_to_list(list, range);
        else
            remove_from_list(list, range);
    }
}

struct range *range_set_add(struct range_set *set, struct extent extent)
{
    if (!set->unused.count) {
        vector_push(&set->slabs, allocate(SLAB_RANGES, sizeof(struct range)));
        for (size_t i = SLAB_RANGES; i-- > 0;)
            vector_push(&set->unused, *vector_last(&set->slabs) + i);
    }
    struct range *range = set->unused.items[--set->unused.count];
    *range = (struct range){set, extent};
    change_lists(set, range, true);
    return range;
}

void range_set_remove(struct range_set *set, struct range *range)
{
    change_lists(set, range, false);
    range->set = NULL;
    vector_push(&set->unused, range);
}

/* A small range is in the lists of all its pages. So it is taken only from the first that is looked at: one that starts
 * below `listed_from` has been seen before. */
static void list_overlaps(const range_list *list, uint64_t start, uint64_t last, uint64_t listed_from,
                          extent_vector *extents)
{
    for (size_t i = list ? count_up_to(list, last) : 0; i-- > 0;) {
        const struct extent *extent = &list->items[i].range->extent;
        if (extent->start + extent->size <= start || max_u64(extent->start, start) < listed_from)
            return;
        vector_push(extents, *extent);
    }
}

void range_set_list(const struct range_set *set, uint64_t start, uint64_t size, extent_vector *extents)
{
    uint64_t last = start + size - 1;
    list_overlaps(&set->large, start, last, 0, extents);
    if (size / PAGE_BYTES <= set->pages.count) {
        for (uint64_t page = start / PAGE_BYTES; page <= last / PAGE_BYTES; page++)
            list_overlaps(list_of_page(set, page), start, last, page * PAGE_BYTES, extents);
        return;
    }
    map_for_each (bucket, &set->pages) {
        uint64_t page = bucket->key_plus_one - 1;
        if (page >= start / PAGE_BYTES)
            list_overlaps((const range_list *)bucket->value, start, last, page * PAGE_BYTES, extents);
    }
}

void range_set_cut(struct range_set *set, uint64_t start, uint64_t size)
{
    extent_vector overlaps = {0};
    range_set_list(set, start, size, &overlaps);
    vector_for_each (extent, &overlaps) {
        struct extent below = *extent;
        struct extent above = *extent;
        below.size = start - min_u64(start, extent->start);
        above.start = start + size;
        above.size = max_u64(extent->start + extent->size, above.start) - above.start;
        range_set_remove(set, range_set_find(set, extent->start));
        if (below.size)
            range_set_add(set, below);
        if (above.size && !extent->has_vague_end)
            range_set_add(set, above);
    }
    vector_deinit(&overlaps);
}
