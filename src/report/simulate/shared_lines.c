/* Sorts all threads' uses by line, phase and thread, and weighs each pair of a line's users byte by byte. */
#include "report/simulate/shared_lines.h"

#include "base/memory.h"
#include "base/numbers.h"

enum {
    HARDLY = 8,      /* a count is negligible beside one that is more than so many times as high */
    MAX_PAIRED = 64, /* only so many of a line's busiest users in a phase are compared */
};

/* A use, on one of the lines that it touches. */
struct placed_use {
    uint64_t line; /* its address */
    uint32_t phase;
    const struct lifetime *thread;
    const struct use_count *use;
};

/* Memory that a thread has allocated at some time. */
struct own_range {
    uint64_t start;
    uint64_t end;
};

typedef VECTOR(struct own_range) own_range_vector;

struct finder {
    const struct sharing_tracker *tracker;
    uint64_t line_size;
    VECTOR(struct placed_use) uses;
    own_range_vector *own_ranges; /* by the thread's number; sorted, and no range ends before an earlier one does */
};

struct byte_use {
    uint64_t writes;
    uint64_t uses; /* reads and writes */
    bool is_own;   /* the thread has allocated the byte */
};

/* A user's counts for each byte of the line. */
struct footprint {
    uint64_t rank; /* the sort key */
    const struct line_user *user;
    struct byte_use *bytes;
};

struct contention {
    uint64_t of_false;
    uint64_t of_true;
};

static size_t number_of(const struct finder *finder, const struct lifetime *thread)
{
    return (size_t)(thread - finder->tracker->lifetimes.threads.items);
}

/* The thread's stack is left out, since its creator has allocated that too. */
static own_range_vector list_own_ranges(const struct map *blocks, const struct lifetime *thread)
{
    own_range_vector ranges = {0};
    map_for_each (bucket, blocks)
        if (!in_range(thread->stack_top, bucket->key_plus_one - 1, bucket->value))
            vector_push(&ranges,
                        (struct own_range){bucket->key_plus_one - 1, bucket->key_plus_one - 1 + bucket->value});
    vector_sort_by_key(&ranges);
    for (size_t i = 1; i < ranges.count; i++)
        ranges.items[i].end = max_u64(ranges.items[i].end, ranges.items[i - 1].end);
    return ranges;
}

static void place_uses(struct finder *finder, const struct lifetime *thread, const struct use_table *table)
{
    for (size_t i = 0; i < table->capacity; i++) {
        const struct use_count *use = &table->uses[i];
        uint32_t phase = phase_of_access(thread, use->phase);
        uint64_t offset = use->address % finder->line_size;
        for (uint64_t done = 0; use->count && phase != PHASE_ALONE && done < offset + use->size;
             done += finder->line_size)
            vector_push(&finder->uses, (struct placed_use){use->address - offset + done, phase, thread, use});
    }
}

static int compare_uses(const void *first, const void *second)
{
    const struct placed_use *a = first;
    const struct placed_use *b = second;
    const uint64_t keys[][2] = {{a->thread->process->number, b->thread->process->number},
                                {a->line, b->line},
                                {a->phase, b->phase},
                                {a->thread->order, b->thread->order},
                                {a->thread->id, b->thread->id},
                                {a->use->address, b->use->address},
                                {a->use->step, b->use->step}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return compare_u64(keys[i][0], keys[i][1]);
    return 0;
}

static struct byte_use *count_bytes(const struct finder *finder, uint64_t line, const struct line_user *user)
{
    struct byte_use *bytes = allocate(finder->line_size, sizeof *bytes);
    for (uint64_t i = 0; i < finder->line_size; i++) {
        const struct own_range *range = vector_floor(&finder->own_ranges[number_of(finder, user->thread)], line + i);
        bytes[i].is_own = range && line + i < range->end;
    }
    vector_for_each (item, &user->uses) {
        const struct use_count *use = *item;
        uint64_t count = use->count * finder->tracker->weight;
        for (uint64_t i = max_u64(use->address, line) - line;
             i < min_u64(use->address + use->size - line, finder->line_size); i++) {
            bytes[i].uses += count;
            bytes[i].writes += use->is_write ? count : 0;
        }
    }
    return bytes;
}

/* Raises the contention to that of one thread's writes with another's uses. Bytes that both threads have allocated were
 * freed in between, so they are not shared. */
static void weigh_pair(const struct byte_use *writer, const struct byte_use *other, uint64_t line_size,
                       struct contention *contention)
{
    uint64_t busiest = 0;
    for (uint64_t i = 0; i < line_size; i++)
        if (!writer[i].is_own || !other[i].is_own)
            busiest = max_u64(busiest, other[i].uses);
    for (uint64_t i = 0; i < line_size; i++) {
        if (writer[i].is_own && other[i].is_own)
            continue;
        uint64_t moves = min_u64(writer[i].writes, busiest);
        contention->of_true = max_u64(contention->of_true, min_u64(writer[i].writes, other[i].uses));
        if (other[i].uses * HARDLY < moves)
            contention->of_false = max_u64(contention->of_false, moves);
    }
}

/* `users` are those of one phase. */
static struct contention weigh_phase(const struct finder *finder, uint64_t line, const struct line_user *users,
                                     size_t count)
{
    struct contention contention = {0};
    VECTOR(struct footprint) busiest = {0};
    for (const struct line_user *user = users; user < users + count; user++)
        if (user->reads + user->writes >= MIN_CONTENTION)
            vector_push(&busiest, (struct footprint){~(user->writes * HARDLY + user->reads), user});
    vector_sort_by_key(&busiest);
    busiest.count = busiest.count > 1 ? min_u64(busiest.count, MAX_PAIRED) : 0;
    vector_for_each (footprint, &busiest)
        footprint->bytes = count_bytes(finder, line, footprint->user);
    vector_for_each (writer, &busiest)
        vector_for_each (other, &busiest)
            if (writer != other && writer->user->writes &&
                !is_in_reused_stack(writer->user->thread, other->user->thread, line))
                weigh_pair(writer->bytes, other->bytes, finder->line_size, &contention);
    vector_for_each (footprint, &busiest)
        free(footprint->bytes);
    vector_deinit(&busiest);
    return contention;
}

static void add_use(const struct finder *finder, struct shared_line *line, const struct placed_use *placed)
{
    struct line_user *user = line->users.count ? vector_last(&line->users) : NULL;
    if (!user || user->thread != placed->thread || user->phase != placed->phase) {
        vector_push(&line->users, (struct line_user){placed->thread, placed->phase});
        user = vector_last(&line->users);
    }
    vector_push(&user->uses, placed->use);
    *(placed->use->is_write ? &user->writes : &user->reads) += placed->use->count * finder->tracker->weight;
}

/* Weighs the line's users from `first` on, which are those of one phase, and keeps them only if they contend. */
static void end_phase(const struct finder *finder, struct shared_line *line, size_t first)
{
    struct contention contention =
        weigh_phase(finder, line->address, line->users.items + first, line->users.count - first);
    if (max_u64(contention.of_false, contention.of_true) < MIN_CONTENTION) {
        while (line->users.count > first) {
            vector_deinit(&vector_last(&line->users)->uses);
            line->users.count--;
        }
        return;
    }
    line->false_contention += contention.of_false;
    line->true_contention += contention.of_true;
    for (size_t i = first; i < line->users.count; i++)
        line->writes += line->users.items[i].writes;
}

static bool is_same_line(const struct placed_use *a, const struct placed_use *b)
{
    return a->line == b->line && a->thread->process == b->thread->process;
}

static shared_line_vector weigh_lines(const struct finder *finder)
{
    shared_line_vector lines = {0};
    struct shared_line line = {0};
    size_t first_user = 0;
    vector_for_each (use, &finder->uses) {
        bool ends_line = use == vector_last(&finder->uses) || !is_same_line(use, use + 1);
        line.process = use->thread->process;
        line.address = use->line;
        add_use(finder, &line, use);
        if (ends_line || use->phase != use[1].phase) {
            end_phase(finder, &line, first_user);
            first_user = line.users.count;
        }
        if (ends_line && line.users.count) {
            line.rank = ~line.writes;
            vector_push(&lines, line);
            line = (struct shared_line){0};
            first_user = 0;
        }
    }
    vector_deinit(&line.users);
    return lines;
}

shared_line_vector find_shared_lines(struct sharing_tracker *tracker, uint64_t line_size)
{
    const size_t thread_count = tracker->lifetimes.threads.count;
    struct finder finder = {tracker, line_size, .own_ranges = allocate(thread_count, sizeof *finder.own_ranges)};
    lifetimes_conclude(&tracker->lifetimes);
    for (size_t i = 0; i < thread_count; i++) {
        const struct lifetime *thread = &tracker->lifetimes.threads.items[i];
        place_uses(&finder, thread, &tracker->threads.items[i].table);
        finder.own_ranges[i] = list_own_ranges(&tracker->threads.items[i].blocks, thread);
    }
    vector_sort(&finder.uses, compare_uses);
    shared_line_vector lines = weigh_lines(&finder);
    vector_sort_by_key(&lines);
    for (size_t i = 0; i < thread_count; i++)
        vector_deinit(&finder.own_ranges[i]);
    free(finder.own_ranges);
    vector_deinit(&finder.uses);
    return lines;
}

void shared_lines_deinit(shared_line_vector *lines)
{
    vector_for_each (line, lines) {
        vector_for_each (user, &line->users)
            vector_deinit(&user->uses);
        vector_deinit(&line->users);
    }
    vector_deinit(lines);
}
