/* The packer's workers. Each polls the folder for new rings and for threads that have ended, and in between takes full
 * buffers from its rings in turn. A ring has one producer and one consumer, so its two counters need no lock. */
#include "recording/memory/packer.h"

#include "base/files/file.h"
#include "base/files/procfs.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/threads/start.h"
#include "recording/memory/buffer_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    MAX_WORKERS = 16,
    NAP_MICROSECONDS = 100,
    SHORTEST_POLL_GAP = 2000000, /* nanoseconds */
    POLL_SHARE = 20,             /* polling should take at most one part in this many of a worker's time */
};

struct ring {
    struct ring_header *header;
    struct memory_thread thread;
    struct trace_writer writer; /* with a sink, only its decoder is used */
    size_t offset;              /* with a sink: how much of the first unconsumed buffer it has had */
    uint64_t time;              /* of the last time marker that the decoder has come to */
};

/* One worker thread. It serves the rings whose names hash to its number. */
struct packer_worker {
    struct packer *packer;
    size_t number;
    pthread_t thread;
    struct memory_recording own_recording;
    struct record_output output;
    struct map known_rings; /* by a name's hash: whether that ring was adopted, or found to be another Graft's */
    VECTOR(struct ring *) rings;
    uint32_t thread_count;
    struct error *error;
};

uint64_t packer_identity(void)
{
    return process_identity(getpid());
}

/* Maps a ring. Returns NULL if the runtime has not written its header yet. */
static struct ring_header *map_ring(const char *folder, const char *name)
{
    char *path = text_format("%s/%s", folder, name);
    int descriptor = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    free(path);
    struct stat status;
    struct ring_header *header = MAP_FAILED;
    if (descriptor >= 0 && fstat(descriptor, &status) == 0 && status.st_size >= BUFFER_LIMIT + BUFFER_CAPACITY)
        header = mmap(NULL, RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (descriptor >= 0)
        close(descriptor);
    if (header != MAP_FAILED && memcmp(header->file.magic, RING_MAGIC, sizeof header->file.magic) == 0)
        return header;
    if (header != MAP_FAILED)
        munmap(header, RING_SIZE);
    return NULL;
}

static void adopt_ring(struct packer_worker *worker, const char *name, struct ring_header *header)
{
    struct ring *ring = allocate(1, sizeof *ring);
    struct error *error = memory_thread_init(worker->output.recording, name, &ring->thread);
    ring->header = header;
    ring->thread.number = worker->thread_count++;
    ring->writer = (struct trace_writer){.decoder = {.output = &worker->output, .thread = &ring->thread},
                                         .stem = ring->thread.stem,
                                         .budget = &worker->packer->budget};
    ring->writer.dropped = error != NULL;
    worker->error = error_first(worker->error, error);
    vector_push(&worker->rings, ring);
}

static void find_rings(struct packer_worker *worker)
{
    const struct packer *packer = worker->packer;
    text_vector names = {0};
    error_destroy(folder_list(packer->folder, &names));
    vector_for_each (name, &names) {
        uint64_t hash = XXH3_64bits(*name, strlen(*name)) >> 1;
        if (strcmp(*name + strcspn(*name, "."), RING_SUFFIX) != 0 || hash % packer->workers.count != worker->number ||
            *map_at(&worker->known_rings, hash))
            continue;
        struct ring_header *header = map_ring(packer->folder, *name);
        *map_at(&worker->known_rings, hash) = header != NULL;
        if (header && header->packer == packer->identity)
            adopt_ring(worker, *name, header);
        else if (header)
            munmap(header, RING_SIZE);
    }
    texts_deinit(&names);
}

/* Call this once a ring is known to have something to take. A sink that wants the order of time must first get the
 * threads that have started until then. */
static void find_earlier_threads(struct packer_worker *worker)
{
    if (worker->packer->sink.wants_data)
        find_rings(worker);
}

static struct span buffer_of(const struct ring *ring, uint64_t number)
{
    return (struct span){(const uint8_t *)ring->header + ring_buffer_offset(number), BUFFER_CAPACITY - ENTRY_MAX_SIZE,
                         number};
}

static bool has_full_buffer(const struct ring *ring)
{
    return ring->header->consumed != __atomic_load_n(&ring->header->produced, __ATOMIC_ACQUIRE);
}

static void release_buffer(struct ring *ring, size_t size)
{
    struct ring_header *header = ring->header;
    memset((uint8_t *)buffer_of(ring, header->consumed).bytes, 0, size);
    ring->offset = 0;
    __atomic_store_n(&header->consumed, header->consumed + 1, __ATOMIC_RELEASE);
}

/* When the ring's next entries in this buffer were logged, in nanoseconds since 1970. */
static uint64_t next_time(struct ring *ring, struct span buffer)
{
    ring->time = time_at(buffer, ring->offset, ring->time);
    return ring->thread.process->header.start_time + ring->time;
}

/* Whether the ring has entries that the sink has not had. They may lie in the buffer that is being filled, since a
 * probe writes an entry's word last. */
static bool has_entries(struct ring *ring)
{
    const struct ring_header *header = ring->header;
    if (has_full_buffer(ring) && !entry_at(buffer_of(ring, header->consumed), ring->offset))
        release_buffer(ring, ring->offset);
    return !header->dropped && entry_at(buffer_of(ring, header->consumed), ring->offset);
}

/* Gives the sink what the other threads have logged before this time, in the order of time. Without that, a thread that
 * allocates and then waits would come after the threads that use its blocks. */
static void catch_up(struct packer_worker *worker, const struct ring *ahead, uint64_t time)
{
    for (struct ring *earliest; !worker->error;) {
        uint64_t earliest_time = time;
        earliest = NULL;
        vector_for_each (ring, &worker->rings) {
            if (*ring == ahead || !has_entries(*ring))
                continue;
            uint64_t next = next_time(*ring, buffer_of(*ring, (*ring)->header->consumed));
            earliest = next < earliest_time ? *ring : earliest;
            earliest_time = min_u64(next, earliest_time);
        }
        if (!earliest)
            return;
        earliest->thread.owner = earliest->header->owner;
        worker->error =
            trace_decode(&earliest->writer.decoder, buffer_of(earliest, earliest->header->consumed), &earliest->offset);
    }
}

/* Passes a buffer to the writer or to the sink. Returns the size of its entries, which the caller zeroes. */
static size_t take_buffer(struct packer_worker *worker, struct ring *ring, struct span buffer)
{
    ring->thread.owner = ring->header->owner;
    ring->thread.translated = ring->header->translated;
    ring->thread.dropped = ring->header->dropped;
    size_t size = 0;
    if (!worker->packer->sink.take) {
        worker->error = error_first(worker->error, trace_writer_add(&ring->writer, buffer, &size));
        return size;
    }
    while (!worker->error && entry_at(buffer, ring->offset)) {
        if (worker->packer->sink.wants_data)
            catch_up(worker, ring, next_time(ring, buffer));
        if (!worker->error)
            worker->error = trace_decode(&ring->writer.decoder, buffer, &ring->offset);
    }
    return worker->error ? buffer.size : ring->offset;
}

static bool take_full_buffer(struct packer_worker *worker, struct ring *ring)
{
    if (!has_full_buffer(ring))
        return false;
    release_buffer(ring, take_buffer(worker, ring, buffer_of(ring, ring->header->consumed)));
    return true;
}

static void take_last_buffer(struct packer_worker *worker, struct ring *ring)
{
    const struct ring_header *header = ring->header;
    struct span buffer = buffer_of(ring, header->produced);
    byte_buffer copy = {0};
    buffer_append(&copy, buffer.bytes, buffer_entries_size(buffer, &(uint64_t){0}));
    if (header->has_window)
        worker->error =
            error_first(worker->error, memory_process_update(worker->output.recording, ring->thread.process));
    cut_last_buffer(ring->thread.process, header, &copy);
    take_buffer(worker, ring, buffer_span(&copy, buffer.address));
    vector_deinit(&copy);
}

static bool has_ended(const struct ring *ring)
{
    return ring->thread.process->header.pid_space == own_pid_namespace() &&
           kill((pid_t)ring->header->owner.thread, 0) != 0 && errno == ESRCH;
}

/* Takes the ring's remaining buffers, and hands it back. If its thread has ended, the ring's file is removed. A thread
 * that lives on keeps the buffer that it is filling. */
static void release_ring(struct packer_worker *worker, struct ring *ring, bool is_ended)
{
    struct packer *packer = worker->packer;
    for (size_t buffers = 0; buffers < RING_BUFFERS && take_full_buffer(worker, ring);)
        buffers++;
    if (is_ended)
        take_last_buffer(worker, ring);
    packer->lacks_privilege |= ring->header->lacks_privilege != 0;
    if (packer->sink.take) {
        worker->output.recording->lost += ring->header->dropped;
        trace_decoder_deinit(&ring->writer.decoder);
    } else {
        worker->error = error_first(worker->error, trace_writer_finish(&ring->writer));
    }
    __atomic_store_n(&ring->header->packer, 0, __ATOMIC_RELEASE);
    char *path = text_format("%s" RING_SUFFIX, ring->thread.stem);
    if (is_ended && !worker->error)
        unlink(path);
    free(path);
    munmap(ring->header, RING_SIZE);
    memory_thread_deinit(&ring->thread);
    free(ring);
}

/* Adopts new rings, and releases those whose threads have ended; with `is_last`, all of them. */
static void poll_rings(struct packer_worker *worker, bool is_last)
{
    find_rings(worker);
    for (size_t i = worker->rings.count; i-- > 0;) {
        struct ring *ring = worker->rings.items[i];
        bool is_ended = has_ended(ring);
        if (!is_ended && !is_last)
            continue;
        if (!is_last)
            find_earlier_threads(worker);
        worker->rings.items[i] = worker->rings.items[--worker->rings.count];
        release_ring(worker, ring, is_ended);
    }
}

static void *work(void *context)
{
    struct packer_worker *worker = context;
    for (uint64_t next_poll = 0; !worker->packer->is_stopping;) {
        uint64_t now = monotonic_nanoseconds();
        if (now >= next_poll) {
            poll_rings(worker, false);
            next_poll = now + max_u64(SHORTEST_POLL_GAP,
                                      POLL_SHARE * min_u64(monotonic_nanoseconds() - now, SHORTEST_POLL_GAP));
        }
        bool is_busy = false;
        for (size_t i = 0; i < worker->rings.count; i++) {
            struct ring *ring = worker->rings.items[i];
            if (!has_full_buffer(ring))
                continue;
            find_earlier_threads(worker);
            is_busy |= take_full_buffer(worker, ring);
        }
        if (!is_busy)
            usleep(NAP_MICROSECONDS);
    }
    poll_rings(worker, true);
    return NULL;
}

/* There is a worker for every two cores. A worker and its writer's second thread together need over twice the time of
 * the traced thread that they serve. */
struct error *packer_start(struct packer *packer)
{
    size_t count =
        packer->sink.take ? 1 : min_u64(max_u64((uint64_t)sysconf(_SC_NPROCESSORS_ONLN) / 2, 1), MAX_WORKERS);
    packer->identity = packer_identity();
    packer->budget.left = packer->max_size ? (int64_t)min_u64(packer->max_size, INT64_MAX) : INT64_MAX;
    for (size_t i = 0; i < count; i++) {
        struct packer_worker *worker = allocate(1, sizeof *worker);
        *worker = (struct packer_worker){packer, i, .own_recording = {packer->folder}};
        worker->output.recording = packer->recording ? packer->recording : &worker->own_recording;
        worker->output.sink = packer->sink;
        vector_push(&packer->workers, worker);
    }
    vector_for_each (worker, &packer->workers)
        if (!thread_start_without_signals(&(*worker)->thread, work, *worker))
            return error_from_errno("cannot start a thread to pack the trace");
    return NULL;
}

struct error *packer_stop(struct packer *packer)
{
    struct error *error = NULL;
    packer->is_stopping = true;
    vector_for_each (place, &packer->workers) {
        struct packer_worker *worker = *place;
        if (worker->thread)
            pthread_join(worker->thread, NULL);
        error = error_first(error, worker->error);
        memory_recording_deinit(&worker->own_recording);
        record_output_deinit(&worker->output);
        map_deinit(&worker->known_rings);
        vector_deinit(&worker->rings);
        free(worker);
    }
    vector_deinit(&packer->workers);
    return error;
}
