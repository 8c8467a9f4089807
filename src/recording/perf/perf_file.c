/* Parses perf.data and puts its events in order.
 *
 * The file's header points at the events' attributes and at the data, and optional sections follow the data. What perf
 * writes to a pipe has only the first 16 bytes of the header, and carries all the rest as events.
 *
 * perf empties each CPU's buffer in turn, which it calls a round, so events are out of order. But none is older than
 * the newest event of the round before the last. So events wait here, and at the end of each round those up to that
 * time are sorted and delivered. */
#include "recording/perf/perf_file.h"

#include "base/files/file.h"
#include "base/files/procfs.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "recording/perf/deferred.h"
#include "recording/perf/hybrid.h"

#include <string.h>
#include <zstd.h>

#define PERF_MAGIC "PERFILE2"

enum {
    PIPE_HEADER_SIZE = 16,
    FEATURE_BUILD_IDS = 2,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_FOLDER = 24,
    BUILD_ID_FIELD_SIZE = 20,
    BUILD_ID_HAS_SIZE = 1 << 15,
    UNPACKED_AT_ONCE = 1 << 20,
    MAX_WAITING_SIZE = 256 << 20, /* ends a round by force, for a file that marks none */
};

/* The events that perf itself makes. */
enum {
    EVENT_ATTRIBUTES = 64,
    EVENT_TRACING_DATA = 66,
    EVENT_BUILD_ID = 67,
    EVENT_FINISHED_ROUND = 68,
    EVENT_HARDWARE_TRACE = 71,
    EVENT_FEATURE = 80,
    EVENT_COMPRESSED = 81,
    EVENT_COMPRESSED_WITH_SIZE = 83,
};

struct file_range {
    uint64_t offset;
    uint64_t size;
};

struct perf_header {
    char magic[8];
    uint64_t size;
    uint64_t attribute_size;
    struct file_range attributes;
    struct file_range data;
    struct file_range unused;
    uint64_t features;
};

struct waiting_event {
    uint64_t time;
    struct perf_event_header header;
    uint8_t *body;
};

struct perf_reader {
    const struct perf_visitor *visitor;
    VECTOR(struct described_event) events;
    struct map attribute_numbers; /* by ID */
    VECTOR(struct waiting_event) waiting;
    struct deferred_samples deferred;
    uint64_t waiting_size;
    uint64_t newest;
    uint64_t newest_of_last_round;
    ZSTD_DStream *unpacker;
    byte_buffer unpacked; /* what does not yet make a whole event */
    bool is_damaged;
};

bool is_perf_file(const char *path)
{
    struct span bytes;
    error_destroy(file_map(path, &bytes));
    bool is_perf = bytes.size >= strlen(PERF_MAGIC) && memcmp(bytes.bytes, PERF_MAGIC, strlen(PERF_MAGIC)) == 0;
    file_unmap(bytes);
    return is_perf;
}

uint64_t perf_sampling_period(const struct perf_event_attr *attributes)
{
    bool is_clock = attributes->type == PERF_TYPE_SOFTWARE && attributes->config <= PERF_COUNT_SW_TASK_CLOCK;
    bool is_cycles = attributes->type == PERF_TYPE_HARDWARE && (uint32_t)attributes->config == PERF_COUNT_HW_CPU_CYCLES;
    if (attributes->freq)
        return is_clock || is_cycles ? NANOSECONDS / max_u64(attributes->sample_freq, 1) : 0;
    return is_clock ? min_u64(attributes->sample_period, NANOSECONDS) : 0;
}

/* Adds one event's attributes, and the IDs by which its records name it. struct perf_event_attr has grown with the
 * kernel, so the stored one may be shorter or longer than ours. */
static void add_attributes(struct perf_reader *reader, struct span bytes, struct span ids)
{
    struct perf_event_attr attributes = {0};
    cursor_read(&(struct cursor){bytes}, &attributes, min_u64(bytes.size, sizeof attributes));
    reader->is_damaged |= bytes.size < PERF_ATTR_SIZE_VER0;
    struct cursor cursor = cursor_over(ids);
    for (uint64_t id; cursor_read(&cursor, &id, sizeof id);)
        *map_at(&reader->attribute_numbers, id & INT64_MAX) = reader->events.count;
    vector_push(&reader->events, (struct described_event){attributes});
}

/* Reads the section that describes the events once more, in the same order and with their names. */
static void add_event_names(struct perf_reader *reader, struct span section)
{
    struct cursor cursor = cursor_over(section);
    uint32_t count = cursor_u32(&cursor);
    uint32_t attribute_size = cursor_u32(&cursor);
    for (size_t i = 0; i < min_u64(count, reader->events.count); i++) {
        cursor_take(&cursor, attribute_size);
        uint64_t id_count = cursor_u32(&cursor);
        struct cursor name = cursor_over(cursor_take(&cursor, cursor_u32(&cursor)));
        cursor_take(&cursor, id_count * sizeof(uint64_t));
        if (!cursor.failed && !reader->events.items[i].name)
            reader->events.items[i].name = text_copy(cursor_text(&name));
    }
}

/* Finds the event that a record is of, by the ID in it. The ID's offset depends on sample_type, which is alike in all
 * of a file's attributes up to that field, so the first attributes tell it. */
static const struct described_event *event_of(const struct perf_reader *reader, uint32_t type, struct span body)
{
    uint64_t fields = reader->events.items[0].attributes.sample_type;
    uint64_t before = fields & (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR);
    uint64_t behind = fields & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
    uint64_t words = (uint64_t)__builtin_popcountll(type == PERF_RECORD_SAMPLE ? before : behind);
    uint64_t distance = fields & PERF_SAMPLE_IDENTIFIER ? 0 : 8 * words;
    struct cursor id =
        cursor_at(body, body.address + (type == PERF_RECORD_SAMPLE ? distance : body.size - 8 - distance));
    uint64_t number = 0;
    if (fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID))
        map_find(&reader->attribute_numbers, cursor_u64(&id) & INT64_MAX, &number);
    return &reader->events.items[number];
}

static void deliver(struct perf_reader *reader, const struct perf_event_header *header, struct span body)
{
    const struct described_event *event = event_of(reader, header->type, body);
    struct perf_sample sample;
    if (header->type == EVENT_DEFERRED_CHAIN)
        reader->is_damaged |= !deferred_take_chain(&reader->deferred, body);
    else if (header->type != PERF_RECORD_SAMPLE)
        process_table_apply(reader->visitor->processes, header, body);
    else if (!perf_sample_parse(&event->attributes, body, &sample))
        reader->is_damaged = true;
    else if (counts_as_first_event(reader->events.items, event))
        deferred_take_sample(&reader->deferred, &event->attributes, body, &sample);
}

static void deliver_until(struct perf_reader *reader, uint64_t time)
{
    size_t kept = 0;
    vector_sort_by_key(&reader->waiting);
    vector_for_each (event, &reader->waiting) {
        if (event->time > time) {
            reader->waiting.items[kept++] = *event;
            continue;
        }
        deliver(reader, &event->header, (struct span){event->body, event->header.size - sizeof event->header});
        reader->waiting_size -= event->header.size;
        free(event->body);
    }
    reader->waiting.count = kept;
}

static void finish_round(struct perf_reader *reader)
{
    deliver_until(reader, reader->newest_of_last_round);
    reader->newest_of_last_round = reader->newest;
}

static void add_waiting(struct perf_reader *reader, const struct perf_event_header *header, struct span body)
{
    const struct perf_event_attr *attributes = &event_of(reader, header->type, body)->attributes;
    struct waiting_event event = {perf_event_time(attributes, header->type, body), *header,
                                  reallocate(NULL, body.size + 1, 1)};
    cursor_read(&(struct cursor){body}, event.body, body.size);
    vector_push(&reader->waiting, event);
    reader->newest = max_u64(reader->newest, event.time);
    reader->waiting_size += header->size;
    if (reader->waiting_size > MAX_WAITING_SIZE)
        finish_round(reader);
}

/* Notes a file's build ID. Old versions of perf give no size, and only pad a short ID with zeros. */
static void add_build_id(struct perf_reader *reader, const struct perf_event_header *header, struct span body)
{
    struct cursor cursor = cursor_over(body);
    struct build_id id = {BUILD_ID_FIELD_SIZE};
    cursor_u32(&cursor);
    cursor_read(&cursor, id.bytes, BUILD_ID_FIELD_SIZE);
    uint8_t size = (uint8_t)cursor_u32(&cursor);
    while (id.size && memcmp(id.bytes + id.size - 4, "\0\0\0", 4) == 0)
        id.size -= 4;
    if (header->misc & BUILD_ID_HAS_SIZE)
        id.size = (uint8_t)min_u64(size, BUILD_ID_FIELD_SIZE);
    vector_push(&reader->visitor->processes->known_builds,
                (struct mapped_file){text_copy(cursor_text(&cursor)), .id = id});
}

/* Takes the next event. If no whole event is left, returns false and leaves the cursor where it was. */
static bool next_event(struct cursor *events, struct perf_event_header *header, struct span *body)
{
    struct cursor ahead = *events;
    cursor_read(&ahead, header, sizeof *header);
    *body = cursor_take(&ahead, header->size - sizeof *header);
    struct cursor sizes = cursor_over(*body);
    if (header->type == EVENT_TRACING_DATA || header->type == EVENT_HARDWARE_TRACE) /* their data follows them */
        cursor_take(&ahead, header->type == EVENT_TRACING_DATA ? cursor_u32(&sizes) : cursor_u64(&sizes));
    if (!ahead.failed)
        *events = ahead;
    return !ahead.failed;
}

static void take_plain_event(struct perf_reader *reader, const struct perf_event_header *header, struct span body)
{
    struct cursor cursor = cursor_over(body);
    if (header->type == EVENT_ATTRIBUTES) {
        struct span attributes = cursor_take(&cursor, cursor_u64(&(struct cursor){body}) >> 32);
        add_attributes(reader, attributes, cursor_take(&cursor, cursor_remaining(&cursor)));
    } else if (header->type == EVENT_BUILD_ID) {
        add_build_id(reader, header, body);
    } else if (header->type == EVENT_FEATURE && cursor_u64(&cursor) == FEATURE_EVENT_NAMES) {
        add_event_names(reader, cursor_take(&cursor, cursor_remaining(&cursor)));
    } else if (header->type == EVENT_FINISHED_ROUND) {
        finish_round(reader);
    } else if (header->type < EVENT_ATTRIBUTES && reader->events.count) {
        add_waiting(reader, header, body);
    }
}

/* Decompresses one compressed event. All of those are pieces of one zstd stream, and a piece may end in the middle of
 * an event. */
static void unpack(struct perf_reader *reader, struct span packed)
{
    byte_buffer *unpacked = &reader->unpacked;
    ZSTD_inBuffer input = {packed.bytes, packed.size};
    if (!reader->unpacker)
        reader->unpacker = ZSTD_createDStream();
    for (bool is_full = true; !reader->is_damaged && (is_full || input.pos < input.size);) {
        vector_reserve(unpacked, UNPACKED_AT_ONCE);
        ZSTD_outBuffer output = {unpacked->items, UNPACKED_AT_ONCE, unpacked->count};
        reader->is_damaged |= ZSTD_isError(ZSTD_decompressStream(reader->unpacker, &output, &input)) != 0;
        is_full = output.pos == output.size;
        struct cursor events = cursor_over((struct span){unpacked->items, output.pos});
        struct perf_event_header header;
        for (struct span body; next_event(&events, &header, &body);)
            take_plain_event(reader, &header, body);
        unpacked->count = cursor_remaining(&events);
        memmove(unpacked->items, unpacked->items + events.offset, unpacked->count);
        reader->is_damaged |= unpacked->count > UINT16_MAX;
    }
}

static void read_events(struct perf_reader *reader, struct span data)
{
    struct cursor events = cursor_over(data);
    struct perf_event_header header;
    for (struct span body; !reader->is_damaged && next_event(&events, &header, &body);) {
        struct cursor cursor = cursor_over(body);
        if (header.type == EVENT_COMPRESSED || header.type == EVENT_COMPRESSED_WITH_SIZE)
            unpack(reader, header.type == EVENT_COMPRESSED ? body : cursor_take(&cursor, cursor_u64(&cursor)));
        else
            take_plain_event(reader, &header, body);
    }
    deliver_until(reader, UINT64_MAX);
    deferred_finish(&reader->deferred);
    reader->is_damaged |= cursor_remaining(&events) || reader->unpacked.count || !reader->events.count;
}

static struct span bytes_in(struct perf_reader *reader, struct span file, struct file_range range)
{
    struct cursor cursor = cursor_at(file, range.offset);
    struct span bytes = cursor_take(&cursor, range.size);
    reader->is_damaged |= cursor.failed;
    return bytes;
}

static struct span next_range(struct perf_reader *reader, struct span file, struct cursor *table)
{
    struct file_range range;
    reader->is_damaged |= !cursor_read(table, &range, sizeof range);
    return bytes_in(reader, file, range);
}

/* The optional section of this number; empty if the file has none. A table behind the data lists those it has. */
static struct span feature_section(struct perf_reader *reader, struct span file, const struct perf_header *header,
                                   uint32_t feature)
{
    uint64_t before = (uint64_t)__builtin_popcountll(header->features & ((UINT64_C(1) << feature) - 1));
    struct cursor table = cursor_at(file, header->data.offset + header->data.size + before * sizeof(struct file_range));
    return header->features >> feature & 1 ? next_range(reader, file, &table) : (struct span){0};
}

static void read_sections(struct perf_reader *reader, struct span file, const struct perf_header *header)
{
    struct cursor table = cursor_over(bytes_in(reader, file, header->attributes));
    while (!reader->is_damaged && cursor_remaining(&table)) {
        struct span attributes = cursor_take(&table, header->attribute_size - sizeof(struct file_range));
        add_attributes(reader, attributes, next_range(reader, file, &table));
    }
    add_event_names(reader, feature_section(reader, file, header, FEATURE_EVENT_NAMES));
    struct cursor ids = cursor_over(feature_section(reader, file, header, FEATURE_BUILD_IDS));
    struct perf_event_header event;
    for (struct span body; next_event(&ids, &event, &body);)
        add_build_id(reader, &event, body);
    read_events(reader, bytes_in(reader, file, header->data));
}

struct error *perf_file_read(struct span file, const struct perf_visitor *visitor)
{
    struct perf_reader reader = {visitor, .deferred = {visitor}};
    struct perf_header header;
    struct cursor start = cursor_at(file, offsetof(struct perf_header, size));
    bool is_pipe = cursor_u64(&start) == PIPE_HEADER_SIZE;
    reader.is_damaged = !cursor_read(&(struct cursor){file}, &header, sizeof header);
    if (!is_pipe && (header.features >> FEATURE_FOLDER & 1))
        return error_create("is one part of a folder; record without --threads");
    if (!is_pipe && !reader.is_damaged && !header.data.size)
        return error_create("was never finished; let `perf record` end, or stop it with Ctrl-C");
    if (is_pipe)
        read_events(&reader, cursor_take(&start, cursor_remaining(&start)));
    else
        read_sections(&reader, file, &header);
    vector_for_each (event, &reader.events)
        free(event->name);
    vector_deinit(&reader.events);
    vector_deinit(&reader.waiting);
    vector_deinit(&reader.unpacked);
    map_deinit(&reader.attribute_numbers);
    ZSTD_freeDStream(reader.unpacker);
    return reader.is_damaged ? error_create("is damaged or cut short; copy or record it again") : NULL;
}
