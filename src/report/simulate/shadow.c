/* Keeps a shadow's hash table, queue, heap and history, as shadow.h describes. */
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
                              .queue = allocate(lines, sizeof *shadow->queue),
                              .heap = allocate(lines + 1, sizeof *shadow->heap),
                              .buckets = allocate(UINT64_C(1) << bucket_bits, sizeof *shadow->buckets),
                              .bucket_shift = 64 - bucket_bits,
                              .capacity = lines};
}

void shadow_deinit(struct shadow *shadow)
{
    free(shadow->places);
    free(shadow->last_uses);
    free(shadow->queue);
    free(shadow->heap);
    free(shadow->buckets);
    map_deinit(&shadow->history);
}

static uint32_t *bucket_of(const struct shadow *shadow, uint64_t line)
{
    return &shadow->buckets[line * UINT64_C(0x9e3779b97f4a7c15) >> shadow->bucket_shift];
}

/* Puts an item in the place of the heap's top, and lets it sink. */
static void replace_top(struct shadow *shadow, struct shadow_age age)
{
    struct shadow_age *heap = shadow->heap;
    size_t hole = 1;
    for (size_t child, count = shadow->heap_count; (child = 2 * hole) <= count; hole = child) {
        child += child < count && heap[child + 1].time < heap[child].time;
        if (heap[child].time >= age.time)
            break;
        heap[hole] = heap[child];
    }
    heap[hole] = age;
}

/* The unused item zero has the time zero, which stops the rise. */
static void add_to_heap(struct shadow *shadow, struct shadow_age age)
{
    size_t hole = ++shadow->heap_count;
    for (; shadow->heap[hole / 2].time > age.time; hole /= 2)
        shadow->heap[hole] = shadow->heap[hole / 2];
    shadow->heap[hole] = age;
}

static uint32_t next_in_queue(const struct shadow *shadow, uint32_t index)
{
    return index + 1 < shadow->capacity ? index + 1 : 0;
}

/* Takes the least recently used place of a full shadow out of the queue or the heap. */
static uint32_t take_oldest(struct shadow *shadow)
{
    for (;;) {
        bool is_in_heap = shadow->heap_count == shadow->capacity ||
                          (shadow->heap_count && shadow->heap[1].time < shadow->queue[shadow->front].time);
        const struct shadow_age noted = is_in_heap ? shadow->heap[1] : shadow->queue[shadow->front];
        const struct shadow_age actual = {shadow->last_uses[noted.place], noted.place};
        bool is_true = noted.time == actual.time;
        if (is_in_heap)
            replace_top(shadow, is_true ? shadow->heap[shadow->heap_count--] : actual);
        else
            shadow->front = next_in_queue(shadow, shadow->front);
        if (is_true)
            return noted.place;
        if (!is_in_heap)
            add_to_heap(shadow, actual);
    }
}

static void remove_from_bucket(struct shadow *shadow, uint32_t place)
{
    uint32_t *link = bucket_of(shadow, shadow->places[place].line);
    while (*link != place)
        link = &shadow->places[*link].next;
    *link = shadow->places[place].next;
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
        } else {
            use.place = take_oldest(shadow);
            remove_from_bucket(shadow, use.place);
            use.evicted = shadow->places[use.place].line;
        }
        shadow->places[use.place] = (struct shadow_place){line, *bucket};
        *bucket = use.place;
        shadow->queue[shadow->back] = (struct shadow_age){now, use.place};
        shadow->back = next_in_queue(shadow, shadow->back);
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
