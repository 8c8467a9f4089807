/* Keeps a shadow's hash table, heap and history, as shadow.h describes. */
#include "report/simulate/shadow.h"

#include "base/memory.h"

#include <stdlib.h>

/* A line's bits in the history. */
enum {
    WAS_HELD = 1,
    WAS_INVALIDATED = 2,
    HISTORY_BITS = 2,
    LINES_IN_GROUP = 64 / HISTORY_BITS,
};

void shadow_init(uint32_t lines, struct shadow *shadow)
{
    uint32_t bucket_bits = 33 - (uint32_t)__builtin_clz(lines);
    *shadow = (struct shadow){.places = allocate(lines + 1, sizeof *shadow->places),
                              .last_uses = allocate(lines + 1, sizeof *shadow->last_uses),
                              .heap = allocate(lines + 2, sizeof *shadow->heap),
                              .buckets = allocate(UINT64_C(1) << bucket_bits, sizeof *shadow->buckets),
                              .bucket_shift = 64 - bucket_bits,
                              .capacity = lines};
    shadow->heap[lines + 1].time = UINT64_MAX; /* so that every left child has a right one */
}

void shadow_deinit(struct shadow *shadow)
{
    free(shadow->places);
    free(shadow->last_uses);
    free(shadow->heap);
    free(shadow->buckets);
    map_deinit(&shadow->history);
}

static uint32_t *bucket_of(const struct shadow *shadow, uint64_t line)
{
    return &shadow->buckets[line * UINT64_C(0x9e3779b97f4a7c15) >> shadow->bucket_shift];
}

/* Gives the top of the full heap a later time, and lets it sink. */
static void postpone_top(struct shadow *shadow, uint64_t time)
{
    struct shadow_age *heap = shadow->heap;
    const struct shadow_age top = {time, heap[1].place};
    size_t hole = 1;
    for (size_t child, count = shadow->count; (child = 2 * hole) <= count; hole = child) {
        child += heap[child + 1].time < heap[child].time;
        if (heap[child].time >= time)
            break;
        heap[hole] = heap[child];
    }
    heap[hole] = top;
}

/* Takes the least recently used line out of its chain, and returns its place. The place stays at the top of the heap,
 * with a time that its next line outdates. */
static uint32_t evict(struct shadow *shadow)
{
    const struct shadow_age *top = &shadow->heap[1];
    while (top->time != shadow->last_uses[top->place])
        postpone_top(shadow, shadow->last_uses[top->place]);
    uint32_t *link = bucket_of(shadow, shadow->places[top->place].line);
    while (*link != top->place)
        link = &shadow->places[*link].next;
    *link = shadow->places[top->place].next;
    return top->place;
}

struct shadow_use shadow_use(struct shadow *shadow, uint64_t line, uint64_t now)
{
    uint32_t *bucket = bucket_of(shadow, line);
    uint32_t place = *bucket;
    while (place && shadow->places[place].line != line)
        place = shadow->places[place].next;
    struct shadow_use use = {place, place != 0, NO_LINE};
    if (!use.is_hit) {
        if (shadow->count < shadow->capacity) {
            use.place = ++shadow->count;
            shadow->heap[use.place] = (struct shadow_age){now, use.place};
        } else {
            use.place = evict(shadow);
            use.evicted = shadow->places[use.place].line;
        }
        shadow->places[use.place] = (struct shadow_place){line, *bucket};
        *bucket = use.place;
    }
    shadow->last_uses[use.place] = now;
    return use;
}

enum miss_kind shadow_explain_miss(struct shadow *shadow, uint64_t line, bool is_shadow_hit)
{
    uint64_t *group = map_at(&shadow->history, line / LINES_IN_GROUP);
    uint64_t shift = line % LINES_IN_GROUP * HISTORY_BITS;
    uint64_t past = *group >> shift;
    *group = (*group & ~((uint64_t)WAS_INVALIDATED << shift)) | (uint64_t)WAS_HELD << shift;
    if (!(past & WAS_HELD))
        return MISS_COLD;
    if (past & WAS_INVALIDATED)
        return MISS_COHERENCE;
    return is_shadow_hit ? MISS_CONFLICT : MISS_CAPACITY;
}

void shadow_note_invalidation(struct shadow *shadow, uint64_t line)
{
    *map_at(&shadow->history, line / LINES_IN_GROUP) |= (uint64_t)WAS_INVALIDATED
                                                        << line % LINES_IN_GROUP * HISTORY_BITS;
}
