/* Writes and reads a .samples file, which is a header, the set's four tables, and from version 2 on its host, its
 * threads' ranks and their moments. */
#include "base/compress.h"
#include "base/files/file.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "recording/folder.h"
#include "recording/samples/samples.h"

#define MAX_PERIOD UINT64_C(3600000000000) /* an hour */
#define MAX_TIME (UINT64_C(1) << 62)       /* so that a start and a time can be added */

enum {
    HAS_TIMES = 1 << 0,
    IS_WALL = 1 << 1,
    TIME_UNIT = 1000, /* nanoseconds */
    STATE_BITS = 2,
    COMPRESSION_LEVEL = 3,
    MAX_COMPRESSION = 1 << 15, /* the best that zstd can do */
};

struct samples_header {
    struct file_header file;
    uint64_t period;
    uint64_t lost;
};

/* The fields of the moments lie apart, since each compresses better among its like. */
enum column {
    COLUMN_TIMES,
    COLUMN_NODES,
    COLUMN_COUNTS,
    COLUMNS,
};

static void put_tables(const struct sample_set *set, byte_buffer *bytes)
{
    buffer_uleb(bytes, set->files.count);
    vector_for_each (file, &set->files) {
        buffer_text(bytes, file->path);
        buffer_u8(bytes, file->id.size);
        buffer_append(bytes, file->id.bytes, file->id.size);
    }
    buffer_uleb(bytes, set->places.count);
    vector_for_each (place, &set->places) {
        buffer_uleb(bytes, place->file + 2);
        buffer_uleb(bytes, place->address);
        buffer_sleb(bytes, (int64_t)(place->address - place->function));
        buffer_text(bytes, place->name ? place->name : "");
    }
    buffer_uleb(bytes, set->threads.count);
    vector_for_each (thread, &set->threads) {
        buffer_uleb(bytes, thread->process);
        buffer_uleb(bytes, thread->thread);
        buffer_text(bytes, thread->name);
    }
    buffer_uleb(bytes, set->nodes.count);
    vector_for_each (node, &set->nodes) {
        buffer_uleb(bytes, node->parent + 1);
        buffer_uleb(bytes, node->place);
        buffer_uleb(bytes, set->has_times ? 0 : node->counts[SAMPLE_RUNNING]);
    }
}

static void put_moments(const struct sampled_thread *thread, byte_buffer *columns)
{
    uint64_t time = 0;
    vector_for_each (moment, &thread->moments) {
        buffer_uleb(&columns[COLUMN_TIMES], moment->time / TIME_UNIT - time);
        buffer_uleb(&columns[COLUMN_NODES], moment->node);
        buffer_uleb(&columns[COLUMN_COUNTS], (uint64_t)moment->count << STATE_BITS | moment->state);
        time = moment->time / TIME_UNIT;
    }
}

static void put_history(const struct sample_set *set, byte_buffer *bytes)
{
    byte_buffer columns[COLUMNS] = {0};
    buffer_uleb(bytes, (set->has_times ? HAS_TIMES : 0) | (set->is_wall ? IS_WALL : 0));
    buffer_uleb(bytes, set->start);
    buffer_text(bytes, set->host ? set->host : "");
    vector_for_each (thread, &set->threads) {
        buffer_uleb(bytes, thread->rank + 1);
        buffer_uleb(bytes, thread->moments.count);
        put_moments(thread, columns);
    }
    for (size_t i = 0; i < COLUMNS; i++) {
        compress_column(buffer_span(&columns[i], 0), COMPRESSION_LEVEL, bytes);
        vector_deinit(&columns[i]);
    }
}

struct error *sample_set_write(const struct sample_set *set, const char *folder)
{
    struct samples_header header = {file_header_create(SAMPLES_FORMAT, sizeof header), set->period, set->lost};
    byte_buffer bytes = {0};
    buffer_append(&bytes, &header, sizeof header);
    put_tables(set, &bytes);
    put_history(set, &bytes);
    bool is_private = false;
    vector_for_each (file, &set->files)
        is_private |= file_is_private(file->path);
    struct error *error = recording_add_file(folder, SAMPLES_SUFFIX, buffer_span(&bytes, 0), is_private);
    vector_deinit(&bytes);
    return error;
}

static void read_files(struct cursor *cursor, struct sample_set *set)
{
    for (uint64_t count = cursor_uleb(cursor); count && !cursor->failed; count--) {
        struct sampled_file file = {.path = text_copy(cursor_text(cursor))};
        file.id.size = cursor_u8(cursor);
        cursor->failed |= file.id.size > BUILD_ID_MAX_SIZE;
        cursor_read(cursor, file.id.bytes, min_u64(file.id.size, BUILD_ID_MAX_SIZE));
        vector_push(&set->files, file);
    }
}

static void read_places(struct cursor *cursor, struct sample_set *set)
{
    for (uint64_t count = cursor_uleb(cursor); count && !cursor->failed; count--) {
        struct sampled_place place = {.file = (uint32_t)cursor_uleb(cursor) - 2};
        place.address = cursor_uleb(cursor);
        place.function = place.address - (uint64_t)cursor_sleb(cursor);
        const char *name = cursor_text(cursor);
        place.name = *name ? text_copy(name) : NULL;
        cursor->failed |= place.file >= set->files.count && place.file < PLACE_OF_CUT;
        vector_push(&set->places, place);
    }
}

static void read_trees(struct cursor *cursor, struct sample_set *set)
{
    for (uint64_t count = cursor_uleb(cursor); count && !cursor->failed; count--) {
        struct sampled_thread thread = {.process = (uint32_t)cursor_uleb(cursor), .rank = UINT32_MAX};
        thread.thread = (uint32_t)cursor_uleb(cursor);
        thread.name = text_copy(cursor_text(cursor));
        vector_push(&set->threads, thread);
    }
    for (uint64_t count = cursor_uleb(cursor); count && !cursor->failed; count--) {
        struct sampled_node node = {.parent = (uint32_t)cursor_uleb(cursor) - 1};
        node.place = (uint32_t)cursor_uleb(cursor);
        node.counts[SAMPLE_RUNNING] = cursor_uleb(cursor);
        cursor->failed |= node.counts[SAMPLE_RUNNING] > UINT32_MAX;
        cursor->failed |= node.parent == NO_INDEX ? node.place >= set->threads.count
                                                  : node.parent >= set->nodes.count || node.place >= set->places.count;
        node.thread = node.parent < set->nodes.count ? set->nodes.items[node.parent].thread : node.place;
        vector_push(&set->nodes, node);
    }
}

/* Returns false if a moment is damaged. */
static bool read_moments(struct cursor *columns, uint32_t thread, uint64_t count, struct sample_set *set)
{
    for (uint64_t time = 0; count; count--) {
        time += min_u64(cursor_uleb(&columns[COLUMN_TIMES]), MAX_TIME / TIME_UNIT) * TIME_UNIT;
        uint64_t node = cursor_uleb(&columns[COLUMN_NODES]);
        uint64_t word = cursor_uleb(&columns[COLUMN_COUNTS]);
        uint64_t samples = word >> STATE_BITS;
        uint32_t state = word % (1 << STATE_BITS);
        if (columns[COLUMN_TIMES].failed || columns[COLUMN_NODES].failed || time >= MAX_TIME || !samples ||
            samples > min_u64(UINT32_MAX, (MAX_TIME - time) / max_u64(set->period, 1)) ||
            state >= (set->is_wall ? SAMPLE_STATES : SAMPLE_WAITING) || node >= set->nodes.count ||
            set->nodes.items[node].thread != thread || set->nodes.items[node].parent == NO_INDEX)
            return false;
        sample_set_add(set, (struct sampled_moment){time, (uint32_t)node, (uint32_t)samples, state});
    }
    return true;
}

static void read_history(struct cursor *cursor, struct sample_set *set)
{
    address_vector counts = {0};
    byte_buffer unpacked[COLUMNS] = {0};
    struct cursor columns[COLUMNS];
    uint64_t flags = cursor_uleb(cursor);
    set->has_times = flags & HAS_TIMES;
    set->is_wall = flags & IS_WALL;
    set->start = cursor_uleb(cursor);
    set->host = text_copy(cursor_text(cursor));
    cursor->failed |= set->start >= MAX_TIME;
    vector_for_each (thread, &set->threads) {
        thread->rank = (uint32_t)cursor_uleb(cursor) - 1;
        vector_push(&counts, cursor_uleb(cursor));
    }
    for (size_t i = 0; i < COLUMNS; i++) {
        cursor->failed =
            cursor->failed || !decompress_column(cursor, cursor->span.size * MAX_COMPRESSION, &unpacked[i]);
        columns[i] = cursor_over(buffer_span(&unpacked[i], 0));
    }
    for (uint32_t i = 0; i < counts.count && !cursor->failed; i++)
        cursor->failed = !read_moments(columns, i, counts.items[i], set);
    for (size_t i = 0; i < COLUMNS; i++)
        vector_deinit(&unpacked[i]);
    vector_deinit(&counts);
}

struct error *sample_set_parse(struct span bytes, struct sample_set *set)
{
    struct cursor cursor = cursor_over(bytes);
    struct samples_header header;
    *set = (struct sample_set){0};
    TRY(file_header_read(&cursor, SAMPLES_FORMAT, &header, sizeof header));
    set->period = header.period;
    set->lost = header.lost;
    cursor.failed |= header.period > MAX_PERIOD;
    read_files(&cursor, set);
    read_places(&cursor, set);
    read_trees(&cursor, set);
    if (header.file.version >= 2 && !cursor.failed)
        read_history(&cursor, set);
    return cursor.failed ? recording_file_is_damaged() : NULL;
}

static struct error *read_set(void *sets, const char *name, struct span *bytes)
{
    (void)name;
    vector_push((sample_set_vector *)sets, (struct sample_set){0});
    return sample_set_parse(*bytes, vector_last((sample_set_vector *)sets));
}

struct error *sample_sets_read(const char *folder, sample_set_vector *sets)
{
    TRY(recording_expect_kind(folder, RECORDING_SAMPLES));
    return recording_read_files(folder, SAMPLES_SUFFIX, read_set, sets);
}
