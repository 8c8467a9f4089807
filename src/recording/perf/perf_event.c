/* Parses perf events. An event holds only the fields that its attributes ask for, in the order that
 * <linux/perf_event.h> documents. */
#include "recording/perf/perf_event.h"

#include "base/numbers.h"

static uint64_t word_if(struct cursor *cursor, uint64_t present)
{
    return present ? cursor_u64(cursor) : 0;
}

static struct span take_items(struct cursor *cursor, uint64_t count, size_t size)
{
    return cursor_take(cursor, min_u64(count, UINT32_MAX) * size);
}

static void skip_counter_values(struct cursor *cursor, uint64_t format)
{
    uint64_t count = format & PERF_FORMAT_GROUP ? cursor_u64(cursor) : 1;
    uint64_t times = format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
    take_items(cursor, (uint64_t)__builtin_popcountll(times), 8);
    take_items(cursor, count, 8 + 8 * (size_t)__builtin_popcountll(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST)));
}

static void parse_branches(const struct perf_event_attr *attributes, struct cursor *cursor, struct perf_sample *sample)
{
    const uint64_t has_counters = UINT64_C(1) << 19; /* PERF_SAMPLE_BRANCH_COUNTERS, from Linux 6.8 */
    uint64_t count = cursor_u64(cursor);
    word_if(cursor, attributes->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
    sample->branches = take_items(cursor, count, sizeof(struct perf_branch_entry));
    take_items(cursor, attributes->branch_sample_type & has_counters ? count : 0, 8);
}

bool perf_sample_parse(const struct perf_event_attr *attributes, struct span body, struct perf_sample *sample)
{
    struct cursor cursor = cursor_over(body);
    uint64_t type = attributes->sample_type;
    word_if(&cursor, type & PERF_SAMPLE_IDENTIFIER);
    *sample = (struct perf_sample){.address = word_if(&cursor, type & PERF_SAMPLE_IP)};
    uint64_t identity = word_if(&cursor, type & PERF_SAMPLE_TID);
    sample->process = (uint32_t)identity;
    sample->thread = (uint32_t)(identity >> 32);
    sample->time = word_if(&cursor, type & PERF_SAMPLE_TIME);
    take_items(&cursor,
               (uint64_t)__builtin_popcountll(
                   type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)),
               8);
    sample->period = word_if(&cursor, type & PERF_SAMPLE_PERIOD);
    if (type & PERF_SAMPLE_READ)
        skip_counter_values(&cursor, attributes->read_format);
    sample->call_chain = take_items(&cursor, word_if(&cursor, type & PERF_SAMPLE_CALLCHAIN), 8);
    if (type & PERF_SAMPLE_RAW)
        cursor_take(&cursor, cursor_u32(&cursor));
    if (type & PERF_SAMPLE_BRANCH_STACK)
        parse_branches(attributes, &cursor, sample);
    if (word_if(&cursor, type & PERF_SAMPLE_REGS_USER))
        sample->registers = take_items(&cursor, (uint64_t)__builtin_popcountll(attributes->sample_regs_user), 8);
    sample->stack = cursor_take(&cursor, word_if(&cursor, type & PERF_SAMPLE_STACK_USER));
    sample->stack.size = min_u64(sample->stack.size, word_if(&cursor, sample->stack.size));
    return !cursor.failed;
}

/* A sample has its time near its start. With sample_id_all, every other event ends in some of a sample's fields, the
 * time among them. */
uint64_t perf_event_time(const struct perf_event_attr *attributes, uint32_t type, struct span body)
{
    uint64_t fields = attributes->sample_type;
    uint64_t before = fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID);
    uint64_t behind = fields & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
    if (!(fields & PERF_SAMPLE_TIME) || (type != PERF_RECORD_SAMPLE && !attributes->sample_id_all))
        return 0;
    struct cursor cursor = cursor_at(
        body, body.address + (type == PERF_RECORD_SAMPLE ? 8 * (uint64_t)__builtin_popcountll(before)
                                                         : body.size - 8 - 8 * (uint64_t)__builtin_popcountll(behind)));
    return cursor_u64(&cursor);
}
