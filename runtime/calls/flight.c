/* Writes the flight file of --max-size; src/recording/calls/flight_format.h describes it. The kernel releases the
 * file's lock when a writer is killed. One that is only stopped makes the others lose events, but not wait for long. */
#include "flush.h"

#include "recording/calls/flight_format.h"

#include <linux/time_types.h>

enum {
    LOCK_AT_ONCE = 2 | 4, /* LOCK_EX | LOCK_NB */
    UNLOCK = 8,
    NAP = 100000, /* nanoseconds */
    MAX_NAPS = 20000,
    BUFFERS_SHARE = 4, /* one part in this many of --max-size is for the threads' buffers, */
    MOST_FOR_BUFFERS = 32 << 20,
    FIRST_PAGES_SHARE = 4, /* and of that, one part in this many is for their first pages, which need no asking */
};

struct flight_file {
    int64_t descriptor;
    struct flight_header header;
};

static int64_t write_at(const struct flight_file *file, uint64_t offset, const void *bytes, uint64_t size)
{
    int64_t written = size ? SYSTEM_CALL(__NR_pwrite64, file->descriptor, bytes, size, offset) : 0;
    if (written < 0)
        return written;
    return (uint64_t)written == size ? 0 : -ENOSPC;
}

static int64_t write_header(const struct flight_file *file)
{
    return write_at(file, 0, &file->header, sizeof file->header);
}

static int64_t lock_file(int64_t descriptor)
{
    int64_t failure = SYSTEM_CALL(__NR_flock, descriptor, LOCK_AT_ONCE);
    for (uint32_t naps = 0; failure == -EAGAIN && naps < MAX_NAPS; naps++) {
        SYSTEM_CALL(__NR_nanosleep, (&(struct __kernel_timespec){.tv_nsec = NAP}), NULL);
        failure = SYSTEM_CALL(__NR_flock, descriptor, LOCK_AT_ONCE);
    }
    return failure;
}

static int64_t read_header(struct flight_file *file, uint64_t max_size)
{
    int64_t size = SYSTEM_CALL(__NR_pread64, file->descriptor, &file->header, sizeof file->header, 0);
    if (size < 0)
        return size;
    if (size)
        return size == sizeof file->header && file->header.file.version == FLIGHT_FORMAT.version &&
                       file->header.capacity
                   ? 0
                   : -EPROTO;
    uint64_t for_buffers = min_u64(max_size / BUFFERS_SHARE, MOST_FOR_BUFFERS);
    file->header = (struct flight_header){.capacity = (max_size - for_buffers) / sizeof(uint64_t) * sizeof(uint64_t),
                                          .spare = for_buffers - for_buffers / FIRST_PAGES_SHARE};
    fill_file_header(&file->header.file, FLIGHT_FORMAT, sizeof file->header);
    return 0;
}

/* A child that another thread has forked meanwhile shares the lock, so closing alone would not release it. */
static void close_file(const struct flight_file *file)
{
    if (file->descriptor < 0)
        return;
    SYSTEM_CALL(__NR_flock, file->descriptor, UNLOCK);
    system_close(file->descriptor);
}

/* Opens and locks this user's file, which needs close_file even after a failure. */
static int64_t open_file(uint64_t max_size, struct flight_file *file)
{
    struct text path;
    text_set(&path, module_state()->folder.bytes);
    text_add(&path, "/");
    text_add_hex(&path, (uint64_t)SYSTEM_CALL(__NR_geteuid));
    text_add(&path, FLIGHT_SUFFIX);
    file->descriptor = create_file(path.bytes, O_RDWR, process_hub()->is_private);
    if (file->descriptor < 0)
        return file->descriptor;
    if (process_hub()->is_private)
        SYSTEM_CALL(__NR_fchmod, file->descriptor, 0600);
    int64_t failure = is_within_size_limit(max_size) ? lock_file(file->descriptor) : -EFBIG;
    failure = failure ? failure : read_header(file, max_size);
    return failure || is_within_size_limit(sizeof file->header + file->header.capacity) ? failure : -EFBIG;
}

static int64_t write_to_ring(const struct flight_file *file, uint64_t position, const void *bytes, uint64_t size)
{
    uint64_t offset = position % file->header.capacity;
    uint64_t first = min_u64(size, file->header.capacity - offset);
    int64_t failure = write_at(file, sizeof file->header + offset, bytes, first);
    return failure ? failure : write_at(file, sizeof file->header, (const char *)bytes + first, size - first);
}

static int64_t add_record(struct flight_file *file, const uint64_t *words, const struct flight_record *record)
{
    struct flight_header *header = &file->header;
    uint64_t size = record->size + sizeof *record;
    if (size <= header->capacity) {
        header->reached = max_u64(header->reached, header->end + size);
        int64_t failure = write_header(file);
        failure = failure ? failure : write_to_ring(file, header->end, words, record->size);
        failure = failure ? failure : write_to_ring(file, header->end + record->size, record, sizeof *record);
        if (failure)
            return failure;
        header->end += size;
    }
    header->calls += record->calls;
    return write_header(file);
}

int64_t flight_add(const struct stream *stream, const uint64_t *words, size_t count)
{
    struct flight_record record = {*(const struct calls_header *)stream->buffer, process_hub()->key, stream->number,
                                   count_entries(words, count), count * sizeof *words};
    if (uses_sieve(&record.thread.options))
        record.thread.left_out = stream->drain->sieve.left_out;
    struct flight_file file;
    int64_t failure = open_file(record.thread.options.max_size, &file);
    failure = failure ? failure : add_record(&file, words, &record);
    close_file(&file);
    return failure;
}

bool flight_take_room(const struct call_options *options, int64_t size)
{
    struct flight_file file;
    bool has_room = open_file(options->max_size, &file) == 0 && (int64_t)file.header.spare >= size;
    if (has_room) {
        file.header.spare -= (uint64_t)size;
        has_room = write_header(&file) == 0;
    }
    close_file(&file);
    return has_room;
}
