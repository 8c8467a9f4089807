/* Reads the flight files of --max-size (flight_format.h), and hands their records to the threads. */
#include "base/memory.h"
#include "recording/calls/calls.h"
#include "recording/calls/flight_format.h"
#include "recording/calls/thread_file.h"

#include <string.h>

struct ring {
    struct span bytes; /* fewer than `capacity` until it has been full */
    uint64_t capacity;
};

/* Finds `size` bytes, at most the capacity, from a position on. Returns false if the file lacks them. */
static bool find_bytes(const struct ring *ring, uint64_t position, uint64_t size, struct span parts[2])
{
    uint64_t offset = position % ring->capacity;
    uint64_t first = min_u64(size, ring->capacity - offset);
    if (offset > ring->bytes.size || first > ring->bytes.size - offset)
        return false;
    parts[0] = (struct span){ring->bytes.bytes + offset, first};
    parts[1] = (struct span){ring->bytes.bytes, size - first};
    return true;
}

static bool read_record(const struct ring *ring, uint64_t position, struct flight_record *record)
{
    struct span parts[2];
    if (!find_bytes(ring, position, sizeof *record, parts))
        return false;
    memcpy(record, parts[0].bytes, parts[0].size);
    memcpy((char *)record + parts[0].size, parts[1].bytes, parts[1].size);
    record->thread.name[sizeof record->thread.name - 1] = '\0';
    return memcmp(record->thread.file.magic, CALLS_MAGIC, sizeof record->thread.file.magic) == 0 &&
           record->thread.file.version > 1 && calls_header_is_valid(&record->thread) &&
           record->thread.options.max_size && record->size % sizeof(uint64_t) == 0;
}

/* A record whose process has been removed, as the oldest are, counts as overwritten. */
struct error *calls_recording_add_flight(struct calls_recording *recording, const char *path, struct span bytes)
{
    struct cursor cursor = cursor_over(bytes);
    struct flight_header header;
    if (!bytes.size)
        return NULL; /* its first writer was killed */
    TRY(file_header_read(&cursor, FLIGHT_FORMAT, &header, sizeof header));
    if (!header.capacity || (header.capacity | header.end | cursor.offset) % sizeof(uint64_t) ||
        header.reached < header.end)
        return recording_file_is_damaged();
    const struct ring ring = {cursor_take(&cursor, cursor_remaining(&cursor)), header.capacity};
    uint64_t oldest = header.reached - min_u64(header.reached, header.capacity);
    struct flight_record record;
    recording->left_out.overwritten += header.calls;
    for (uint64_t end = header.end; end > oldest && end - oldest >= sizeof record; end -= record.size) {
        end -= sizeof record;
        if (!read_record(&ring, end, &record))
            return recording_file_is_damaged();
        if (record.size > end - oldest)
            break;
        struct found_record found = {.header = record.thread, .calls = record.calls, .path = path};
        if (!find_bytes(&ring, end - record.size, record.size, found.words))
            return recording_file_is_damaged();
        const struct traced_process *process = vector_floor(&recording->processes, record.process);
        if (!process || process->key != record.process)
            continue;
        found.order = (uint64_t)(process - recording->processes.items) << 32 | (uint32_t)record.stream;
        vector_push(&recording->flight_records, found);
    }
    return NULL;
}

static int compare_records(const void *left, const void *right)
{
    const struct found_record *a = left;
    const struct found_record *b = right;
    return a->order == b->order ? compare_u64(a->header.flushed, b->header.flushed) : compare_u64(a->order, b->order);
}

/* `first` to `end` are the thread's records, in their order. One that the thread's header does not count yet was being
 * written when the thread was killed, and the buffer has its events too. */
static void give_records(struct calls_recording *recording, struct traced_thread_file *thread,
                         const struct found_record *first, const struct found_record *end)
{
    uint64_t *overwritten = &recording->left_out.overwritten;
    uint64_t number = thread->header.flushed / 2;
    for (; end > first && end[-1].header.flushed / 2 >= number; end--)
        *overwritten -= min_u64(*overwritten, end[-1].calls);
    const struct found_record *oldest = end;
    for (; oldest > first && number - oldest[-1].header.flushed / 2 <= 1; oldest--)
        number = oldest[-1].header.flushed / 2;
    for (const struct found_record *record = oldest; record < end; record++) {
        *overwritten -= min_u64(*overwritten, record->calls);
        if (record > oldest && record[-1].header.flushed == record->header.flushed)
            continue; /* a recording was merged with itself */
        vector_push(&thread->records, record->words[0]);
        vector_push(&thread->records, record->words[1]);
    }
}

void join_flight_records(struct calls_recording *recording)
{
    size_t with_files = recording->threads.count;
    vector_sort(&recording->flight_records, compare_records);
    const struct found_record *records = recording->flight_records.items;
    for (size_t first = 0, end = 0; first < recording->flight_records.count; first = end) {
        while (end < recording->flight_records.count && records[end].order == records[first].order)
            end++;
        const struct found_record *newest = &records[end - 1];
        struct traced_thread_file *thread =
            find_floor(recording->threads.items, with_files, sizeof *thread, newest->order);
        if (!thread || thread->order != newest->order) {
            vector_push(&recording->threads,
                        (struct traced_thread_file){newest->order, newest->header, text_copy(newest->path), true});
            thread = vector_last(&recording->threads);
            thread->header.flushed += 2;
        }
        give_records(recording, thread, records + first, records + end);
    }
    vector_sort_by_key(&recording->threads);
}
