/* Keeps a shadow's hash table, queue and history, as shadow.h describes. */
#include "report/simulate/shadow.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <stdlib.h>

/* A line's bits in the history. */
enum {
    WAS_HELD = 1,
    WAS_INVALIDATED = 2,
    HISTORY_BITS = 2,
    LINES_IN_GROUP = 64 / HISTORY_BITS,
};

enum {
    SMALL_SHADOW = 4096, /* up to so many lines, more buckets pay, since chains are then mostly empty */
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS,
};

void shadow_init(uint32_t lines, struct shadow *shadow)
{
    uint32_t bucket_bits = (lines <= SMALL_SHADOW ? 35 : 33) - (uint32_t)__builtin_clz(lines);
    *shadow = (struct shadow){.places = allocate(lines + 1, sizeof *shadow->places),
                              .queue = allocate(lines, sizeof *shadow->queue),
                              .spare = allocate(lines, sizeof *shadow->spare),
                              .front = lines,
                              .buckets = allocate(UINT64_C(1) << bucket_bits, sizeof *shadow->buckets),
                              .bucket_shift = 64 - bucket_bits,
                              .capacity = lines};
    shadow->places[0].last_use = &shadow->places[0].time; /* the cache's empty entries lead here */
}

void shadow_deinit(struct shadow *shadow)
{
    free(shadow->places);
    free(shadow->queue);
    free(shadow->spare);
    free(shadow->buckets);
    map_deinit(&shadow->history);
}

static uint32_t *bucket_of(const struct shadow *shadow, uint64_t line)
{
    return &shadow->buckets[line * UINT64_C(0x9e3779b97f4a7c15) >> shadow->bucket_shift];
}

/* One pass of a radix sort: a stable sort by one digit of the time since `earliest`. */
static void sort_by_digit(struct shadow *shadow, uint64_t earliest, uint32_t shift)
{
    struct shadow_age *from = shadow->queue;
    struct shadow_age *sorted = shadow->spare;
    const size_t count = shadow->capacity;
    uint32_t ends[DIGITS] = {0};
    for (size_t i = 0; i < count; i++)
        ends[((from[i].time - earliest) >> shift) % DIGITS]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        ends[digit] += ends[digit - 1];
    for (size_t i = count; i-- > 0;)
        sorted[--ends[((from[i].time - earliest) >> shift) % DIGITS]] = from[i];
    shadow->queue = sorted;
    shadow->spare = from;
}

/* A sort by comparisons would take several times as long, since no processor can predict them. */
static void fill_queue(struct shadow *shadow, uint64_t now)
{
    uint64_t earliest = now;
    for (uint32_t place = 1; place <= shadow->capacity; place++) {
        shadow->queue[place - 1] = (struct shadow_age){*shadow->places[place].last_use, place};
        earliest = min_u64(earliest, shadow->queue[place - 1].time);
    }
    for (uint32_t shift = 0; shift < 64 && (now - earliest) >> shift; shift += DIGIT_BITS)
        sort_by_digit(shadow, earliest, shift);
    shadow->front = 0;
}

/* Finds the least recently used place of a full shadow. */
static uint32_t take_oldest(struct shadow *shadow, uint64_t now)
{
    for (;;) {
        if (shadow->front == shadow->capacity)
            fill_queue(shadow, now);
        const struct shadow_age *age = &shadow->queue[shadow->front++];
        if (age->time == *shadow->places[age->place].last_use)
            return age->place;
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
            use.place = take_oldest(shadow, now);
            remove_from_bucket(shadow, use.place);
            use.evicted = shadow->places[use.place].line;
        }
        shadow->places[use.place] = (struct shadow_place){line, .next = *bucket};
        *bucket = use.place;
    }
    shadow->places[use.place].time = now;
    shadow->places[use.place].last_use = &shadow->places[use.place].time;
    return use;
}

enum miss_kind shadow_explain_miss(struct shadow *shadow, uint64_t line, bool is_shadow_hit)
{
    if (is_shadow_hit && !shadow->has_invalidations)
        return MISS_CONFLICT;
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
    shadow->has_invalidations = true;
    *map_at(&shadow->history, line / LINES_IN_GROUP) |= (uint64_t)WAS_INVALIDATED
                                                        << line % LINES_IN_GROUP * HISTORY_BITS;
}
