/* Makes a thread's ring of buffers, and hands full buffers on: to Graft's packer, or else straight to the trace
 * file. */
#include "memory.h"

#include "recording/memory/regions.h"
#include "recording/memory/window.h"

#include <linux/mman.h>
#include <linux/prctl.h>
#include <linux/time_types.h>

#define LONGEST_BLIND_WAIT (UINT64_C(1) << 34) /* ticks: some seconds */

enum {
    TRACER_SIZE = BUFFER_STRIDE + RING_SIZE,
    NAP = 500000, /* nanoseconds; after shorter ones, the kernel gives the idle core no other work */
    NAPS_BETWEEN_CHECKS = 64,
};

static bool packer_is_alive(void)
{
    uint64_t packer = graft_config.packer;
    take_lock(&module_gate()->lock);
    bool is_alive = packer && process_identity(module_state(), packer % (1 << OWNER_PID_BITS)) == packer;
    release_lock(&module_gate()->lock);
    return is_alive;
}

/* Reserves disk space for one buffer of the ring. Unless `map_at` is NULL, it also maps the whole ring there. */
static int64_t reserve_buffer(const struct stream *stream, uint64_t buffer, void *map_at)
{
    int64_t descriptor = borrow_descriptor(stream, RING_SUFFIX);
    if (descriptor < 0)
        return descriptor;
    int64_t result = buffer ? 0 : reserve_space(descriptor, 0, PAGE_BYTES);
    if (!result)
        result = reserve_space(descriptor, ring_buffer_offset(buffer), BUFFER_CAPACITY);
    if (!result && map_at)
        result =
            SYSTEM_CALL(__NR_mmap, map_at, RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, descriptor, 0);
    return_descriptor(descriptor);
    return result < 0 ? result : 0;
}

bool open_ring(struct stream *stream)
{
    struct tracer *tracer = stream->buffer = map_memory(TRACER_SIZE);
    if (!tracer)
        return false;
    struct ring_header *ring = tracer->ring =
        (void *)(((uint64_t)tracer + BUFFER_STRIDE) / BUFFER_STRIDE * BUFFER_STRIDE);
    int64_t failure = reserve_buffer(stream, 0, ring);
    tracer->reserved_buffers = 1;
    ring->owner.thread = (uint32_t)SYSTEM_CALL(__NR_gettid);
    ring->owner.has_pages = graft_config.has_pages != 0;
    SYSTEM_CALL(__NR_prctl, PR_GET_NAME, ring->owner.name);
    ring->window = (struct trace_window){graft_config.skip, graft_config.limit};
    ring->has_window = graft_config.skip || graft_config.limit;
    ring->seen = shared_state()->seen;
    ring->packer = packer_is_alive() ? graft_config.packer : 0;
    fill_file_header(&ring->file, RING_FORMAT, sizeof *ring);
    if (failure) /* nobody will read this ring's count */
        give_up_stream(stream, NULL, failure);
    stream->cursor = (uint64_t *)current_buffer_of(tracer);
    return true;
}

void close_stream(struct stream *stream)
{
    if (stream->buffer) {
        forget_pages(stream->buffer);
        SYSTEM_CALL(__NR_munmap, stream->buffer, TRACER_SIZE);
    }
    *stream = (struct stream){0};
}

static uint32_t count_instructions(void *finder, uint32_t number)
{
    const struct trace_run *run = find_run(finder, number);
    return run ? run->instructions : 0;
}

/* Drops the entries that lie outside the window of instructions. Returns how many bytes are kept. */
static size_t cut_to_window(struct ring_header *ring, uint8_t *buffer, size_t size)
{
    struct run_finder finder = {0};
    uint64_t instructions = buffer_instructions((struct span){buffer, size, 0}, count_instructions, &finder);
    uint64_t seen = __atomic_fetch_add(&shared_state()->seen, instructions, __ATOMIC_RELAXED);
    ring->seen = seen + instructions;
    if (seen >= window_end(ring->window))
        return 0;
    if (seen >= ring->window.skip && ring->seen <= window_end(ring->window))
        return size;
    return apply_window(buffer, size, ring->window, seen, count_instructions, &finder);
}

/* Returns how many bytes the buffer's entries take, and adds their number to `entries`. */
static size_t measure_buffer(const uint8_t *buffer, uint64_t *entries)
{
    size_t size = 0;
    for (uint32_t word; (word = entry_at((struct span){buffer, BUFFER_CAPACITY - 4, 0}, size)); ++*entries)
        size += entry_size(word);
    return size;
}

static int64_t append_chunk(const struct stream *stream, struct ring_header *ring, const uint8_t *buffer, size_t size)
{
    struct chunk_header chunk = {.owner = ring->owner,
                                 .first_buffer = ring->consumed,
                                 .dropped = ring->dropped,
                                 .translated = ring->translated,
                                 .buffer_count = 1,
                                 .encoding = CHUNK_RAW};
    chunk.size = chunk.raw_size = (uint32_t)size + 4;
    fill_file_header(&chunk.file, CHUNK_FORMAT, sizeof chunk);
    int64_t descriptor = borrow_descriptor(stream, TRACE_SUFFIX);
    if (descriptor < 0)
        return descriptor;
    int64_t failure = is_within_size_limit(system_file_size(descriptor) + sizeof chunk + chunk.size) ? 0 : -EFBIG;
    failure = failure ? failure : write_all(descriptor, &chunk, sizeof chunk);
    failure = failure ? failure : write_all(descriptor, buffer, chunk.size);
    return_descriptor(descriptor);
    return failure;
}

/* Appends the full buffers to the trace file and empties them, when there is no packer to do it. */
static void consume_buffers(struct stream *stream, struct ring_header *ring)
{
    for (; ring->consumed < ring->produced; __atomic_store_n(&ring->consumed, ring->consumed + 1, __ATOMIC_RELEASE)) {
        uint8_t *buffer = (uint8_t *)ring + ring_buffer_offset(ring->consumed);
        uint64_t entries = 0;
        size_t size = measure_buffer(buffer, &entries);
        bool has_room = !graft_config.max_size ||
                        __atomic_add_fetch(&shared_state()->written, size, __ATOMIC_RELAXED) <= graft_config.max_size;
        int64_t failure = stream->dropped || !has_room ? 0 : append_chunk(stream, ring, buffer, size);
        if (failure)
            give_up_stream(stream, &ring->dropped, failure);
        if (!has_room)
            stream->dropped = &ring->dropped;
        ring->dropped += stream->dropped ? entries : 0;
        __builtin_memset(buffer, 0, size);
    }
}

/* Whether the packer may still come. In a sandbox that hides /proc, only time can tell that Graft is gone. */
static bool is_worth_waiting(uint64_t since)
{
    take_lock(&module_gate()->lock);
    bool can_tell = process_identity(module_state(), 0);
    release_lock(&module_gate()->lock);
    return can_tell ? packer_is_alive() : __builtin_ia32_rdtsc() - since < LONGEST_BLIND_WAIT;
}

static void wait_for_room(struct ring_header *ring)
{
    uint64_t since = __builtin_ia32_rdtsc();
    for (uint32_t naps = 1; __atomic_load_n(&ring->packer, __ATOMIC_ACQUIRE) &&
                            ring->produced - __atomic_load_n(&ring->consumed, __ATOMIC_ACQUIRE) == RING_BUFFERS;
         naps++) {
        SYSTEM_CALL(__NR_nanosleep, (&(struct __kernel_timespec){.tv_nsec = NAP}), NULL);
        if (naps % NAPS_BETWEEN_CHECKS == 0 && !is_worth_waiting(since))
            ring->packer = 0;
    }
}

static bool prepare_next_buffer(struct stream *stream, struct tracer *tracer)
{
    bool needs_space = !stream->dropped && tracer->reserved_buffers < RING_BUFFERS;
    int64_t failure = needs_space ? reserve_buffer(stream, tracer->reserved_buffers++, NULL) : 0;
    if (failure)
        give_up_stream(stream, &tracer->ring->dropped, failure);
    return !stream->dropped;
}

void finish_buffer(struct stream *stream)
{
    struct tracer *tracer = stream->buffer;
    struct ring_header *ring = tracer->ring;
    uint8_t *buffer = current_buffer_of(tracer);
    size_t size = (size_t)((uint8_t *)stream->cursor - buffer);
    struct region_state region = ring->region;
    size_t kept = ring->has_regions ? apply_regions(buffer, size, &region) : size;
    kept = ring->has_window ? cut_to_window(ring, buffer, kept) : kept;
    __builtin_memset(buffer + kept, 0, size + WINDOW_GROWTH - kept);
    stream->cursor = (uint64_t *)(buffer + kept);
    translate_pages(stream);
    if (kept && prepare_next_buffer(stream, tracer)) {
        SYSTEM_CALL(__NR_prctl, PR_GET_NAME, ring->owner.name);
        store_region(stream, &region);
        __atomic_store_n(&ring->produced, ring->produced + 1, __ATOMIC_RELEASE);
        wait_for_room(ring);
        if (!__atomic_load_n(&ring->packer, __ATOMIC_ACQUIRE))
            consume_buffers(stream, ring);
    } else {
        __builtin_memset(buffer, 0, measure_buffer(buffer, &ring->dropped));
        store_region(stream, &region);
    }
    stream->cursor = (uint64_t *)current_buffer_of(tracer);
}
