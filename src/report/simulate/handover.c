/* Keeps a process's orphans, in a list for each word of memory, and its displaced blocks. */
#include "report/simulate/handover.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <string.h>

enum {
    WORD = 8, /* no allocator aligns its blocks to less */
    PAGE_WORDS = PAGE_BYTES / WORD,
    SLAB_ORPHANS = 1024,
    MAX_ORPHANS = 1 << 19,
    MAX_ORPHAN_PAGES = 1 << 12,
};

struct orphan_list {
    struct orphan *first;
    struct orphan *last;
};

static void count_orphan(const struct orphan *orphan, uint64_t word, const struct extent *extent)
{
    extent->owner->bytes[0] += orphan->bytes[0];
    extent->owner->bytes[1] += orphan->bytes[1];
    if (orphan->miss.levels)
        count_miss(extent, word + orphan->offset, &orphan->miss);
}

static void drop_orphans(struct handover *handover, struct data_owner *unknown)
{
    map_for_each (page, &handover->orphan_pages) {
        struct orphan_list *lists = (struct orphan_list *)page->value;
        for (size_t i = 0; i < PAGE_WORDS; i++)
            for (const struct orphan *orphan = lists[i].first; orphan; orphan = orphan->next)
                count_orphan(orphan, 0, &(struct extent){.owner = unknown});
        free(lists);
    }
    vector_for_each (slab, &handover->orphan_slabs)
        free(*slab);
    vector_deinit(&handover->orphan_slabs);
    map_deinit(&handover->orphan_pages);
    handover->orphan_count = handover->open_from = 0;
}

void handover_finish(struct handover *handover, struct data_owner *unknown)
{
    drop_orphans(handover, unknown);
    vector_deinit(&handover->displaced);
}

void add_orphan(struct handover *handover, uint64_t address, struct orphan orphan, struct data_owner *unknown)
{
    if (handover->orphan_count == MAX_ORPHANS || handover->orphan_pages.count == MAX_ORPHAN_PAGES)
        drop_orphans(handover, unknown);
    uint64_t *page = map_at(&handover->orphan_pages, address / PAGE_BYTES);
    if (!*page)
        *page = (uintptr_t)allocate(PAGE_WORDS, sizeof(struct orphan_list));
    struct orphan_list *list = (struct orphan_list *)*page + address % PAGE_BYTES / WORD;
    struct orphan *last = list->first ? list->last : NULL;
    orphan.turn_number = orphan.turn->number;
    orphan.offset = address % WORD;
    if (last && last->age >= handover->open_from && !orphan.is_free && !(last->miss.levels && orphan.miss.levels) &&
        last->turn == orphan.turn && last->turn_number == orphan.turn_number) {
        last->bytes[0] += orphan.bytes[0];
        last->bytes[1] += orphan.bytes[1];
        last->offset = orphan.miss.levels ? orphan.offset : last->offset;
        last->miss = orphan.miss.levels ? orphan.miss : last->miss;
        return;
    }
    if (handover->orphan_count % SLAB_ORPHANS == 0)
        vector_push(&handover->orphan_slabs, allocate(SLAB_ORPHANS, sizeof orphan));
    orphan.age = (uint32_t)handover->orphan_count;
    list->last = *vector_last(&handover->orphan_slabs) + handover->orphan_count++ % SLAB_ORPHANS;
    *list->last = orphan;
    if (orphan.is_free)
        handover->open_from = handover->orphan_count;
    *(last ? &last->next : &list->first) = list->last;
}

static bool can_adopt(const struct extent *block, const struct orphan *orphan)
{
    return orphan->turn->thread != block->thread && orphan->turn->number == orphan->turn_number;
}

/* The first orphan that frees the block, or NULL. */
static const struct orphan *find_free(const struct handover *handover, const struct extent *block)
{
    uint64_t page;
    if (!map_find(&handover->orphan_pages, block->start / PAGE_BYTES, &page))
        return NULL;
    const struct orphan *orphan = ((struct orphan_list *)page)[block->start % PAGE_BYTES / WORD].first;
    while (orphan && !(orphan->is_free && can_adopt(block, orphan)))
        orphan = orphan->next;
    return orphan;
}

static void adopt_in_page(struct orphan_list *lists, uint64_t page, const struct extent *block, uint32_t last_age,
                          struct data_owner *unknown)
{
    uint64_t end = min_u64(block->start + block->size, page + PAGE_BYTES);
    for (uint64_t word = max_u64(block->start, page) / WORD * WORD; word < end; word += WORD) {
        struct orphan **first = &lists[(word - page) / WORD].first;
        for (; *first && (*first)->age <= last_age; *first = (*first)->next)
            count_orphan(*first, word, can_adopt(block, *first) ? block : &(struct extent){.owner = unknown});
    }
}

const struct turn *adopt_orphans(struct handover *handover, const struct extent *block, struct data_owner *unknown)
{
    if (!handover->orphan_count)
        return NULL;
    const struct orphan *end = find_free(handover, block);
    uint32_t last_age = end ? end->age : UINT32_MAX;
    uint64_t lists;
    if (block->size / PAGE_BYTES > handover->orphan_pages.count) {
        map_for_each (page, &handover->orphan_pages)
            adopt_in_page((struct orphan_list *)page->value, (page->key_plus_one - 1) * PAGE_BYTES, block, last_age,
                          unknown);
        return end ? end->turn : NULL;
    }
    for (uint64_t page = block->start / PAGE_BYTES; page <= (block->start + block->size - 1) / PAGE_BYTES; page++)
        if (map_find(&handover->orphan_pages, page, &lists))
            adopt_in_page((struct orphan_list *)lists, page * PAGE_BYTES, block, last_age, unknown);
    return end ? end->turn : NULL;
}

struct displaced_block *find_displaced(const struct handover *handover, uint32_t thread, uint64_t address)
{
    vector_for_each (block, &handover->displaced)
        if (in_range(address, block->extent.start, block->extent.size) && block->displacer != thread)
            return block;
    return NULL;
}

void remove_displaced(struct handover *handover, struct displaced_block *block)
{
    memmove(block, block + 1, (size_t)(vector_last(&handover->displaced) - block) * sizeof *block);
    handover->displaced.count--;
}

void expire_displaced(struct handover *handover, uint32_t thread, struct range_set *ranges)
{
    extent_vector overlaps = {0};
    size_t kept = 0;
    vector_for_each (block, &handover->displaced) {
        if (block->displacer != thread) {
            handover->displaced.items[kept++] = *block;
        } else if (block->extent.thread != thread) {
            overlaps.count = 0;
            range_set_list(ranges, block->extent.start, block->extent.size, &overlaps);
            if (!overlaps.count)
                range_set_add(ranges, block->extent);
        }
    }
    handover->displaced.count = kept;
    vector_deinit(&overlaps);
}
