/* The slow path of calls: writes events into a thread's buffer, and grows and flushes that as calls.h describes. The
 * same buffer is used again and again, since a fresh page of a file costs as much as a hundred events. */
#include "calls.h"

#include "base/numbers.h"
#include "values.h"

#include <linux/mman.h>
#include <linux/prctl.h>
#include <linux/time.h>
#include <linux/uio.h>

enum {
    MAY_WRITE = 2, /* W_OK */
    DROPS_BETWEEN_TRIES = 4096,
    WATCH_INTERVAL = 50000000,                      /* nanoseconds */
    ROOM_ABOVE_FRAME = 1 << (EVENT_FRAME_BITS - 2), /* stacks grow down */
};

const enum recording_kind runtime_kind = RECORDING_CALLS;

void note_module(struct hub *hub)
{
    note_errno_function(hub);
}

void before_use_of_gs(void)
{
}

void close_stream(struct stream *stream)
{
    const struct calls_header *header = stream->buffer;
    if (header && &header->dropped != process_hub()->mapped_losses)
        SYSTEM_CALL(__NR_munmap, stream->buffer, CALLS_BUFFER_SIZE);
    stream->cursor = stream->limit = stream->dropped = NULL;
    stream->buffer = NULL;
    stream->ticks = stream->frame_base = 0;
}

static int64_t map_buffer(struct stream *stream, int64_t descriptor)
{
    int64_t result = reserve_space(descriptor, 0, PAGE_BYTES);
    if (!result)
        result = SYSTEM_CALL(__NR_mmap, NULL, CALLS_BUFFER_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (result < 0)
        return result;
    struct calls_header *header = stream->buffer = (void *)result;
    header->thread = (uint32_t)SYSTEM_CALL(__NR_gettid);
    fill_file_header(&header->file, CALLS_FORMAT, sizeof *header);
    if (!process_hub()->mapped_losses)
        process_hub()->mapped_losses = &header->dropped;
    stream->cursor = (uint64_t *)(header + 1);
    __atomic_store_n(&stream->limit, (uint64_t *)(result + PAGE_BYTES), __ATOMIC_RELEASE);
    return 0;
}

/* Doubles the buffer's usable part. It starts small, for the many threads that do little. */
static int64_t grow_buffer(struct stream *stream, int64_t descriptor, uint64_t size)
{
    int64_t failure = reserve_space(descriptor, size, size);
    if (!failure)
        __atomic_store_n(&stream->limit, stream->limit + size / sizeof(uint64_t), __ATOMIC_RELEASE);
    return failure;
}

/* Appends the full buffer to its file, and starts it again. `flushed` is odd while the buffer holds events that the
 * file has too, so that a reader takes them only once after a kill.
 *
 * A probe that a signal has interrupted may still hold a cursor from before, and an event that is made for the bases
 * of that time. So the second half is not zeroed until it is needed: the probe's compare-and-swap fails there, and
 * it takes the slow path. */
static int64_t flush_buffer(struct stream *stream, int64_t descriptor)
{
    struct calls_header *header = stream->buffer;
    uint64_t size = CALLS_BUFFER_SIZE - sizeof *header;
    uint64_t offset = CALLS_BUFFER_SIZE + header->flushed;
    if (!is_within_size_limit(offset + CALLS_BUFFER_SIZE))
        return -EFBIG;
    static const struct calls_header padding; /* the page cache takes an aligned piece whole, at far less cost */
    const struct iovec pieces[] = {{(void *)&padding, sizeof padding}, {header + 1, size}};
    int64_t written = SYSTEM_CALL(__NR_pwritev, descriptor, pieces, 2, offset, 0);
    if (written != CALLS_BUFFER_SIZE)
        return written < 0 ? written : -ENOSPC;
    __atomic_store_n(&header->flushed, header->flushed + CALLS_BUFFER_SIZE + 1, __ATOMIC_RELEASE);
    header->stale = CALLS_BUFFER_SIZE / 2;
    stream->limit -= header->stale / sizeof(uint64_t);
    __builtin_memset(header + 1, 0, size - header->stale);
    __atomic_store_n(&header->flushed, header->flushed - 1, __ATOMIC_RELEASE);
    stream->cursor = (uint64_t *)(header + 1);
    return 0;
}

static void free_stale_half(struct stream *stream, struct calls_header *header)
{
    uint64_t *end = stream->limit + header->stale / sizeof(uint64_t);
    __builtin_memset(stream->limit, 0, header->stale);
    __atomic_store_n(&header->stale, 0, __ATOMIC_RELEASE);
    __atomic_store_n(&stream->limit, end, __ATOMIC_RELEASE);
}

static int64_t grow_stream(struct stream *stream, int64_t descriptor)
{
    uint64_t size = (uintptr_t)stream->limit - (uintptr_t)stream->buffer;
    int64_t failure = 0;
    if (!stream->buffer)
        failure = map_buffer(stream, descriptor);
    else
        failure = size < CALLS_BUFFER_SIZE ? grow_buffer(stream, descriptor, size) : flush_buffer(stream, descriptor);
    if (stream->buffer) /* threads get their names after they start */
        SYSTEM_CALL(__NR_prctl, PR_GET_NAME, ((struct calls_header *)stream->buffer)->name);
    return failure;
}

/* Gives the thread a new file. After a change of user it may be barred from its old one, but still allowed to create
 * one. The old buffer stays mapped, for a probe that was interrupted. */
static void start_new_stream(struct stream *stream)
{
    take_lock(&process_hub()->lock);
    *stream = (struct stream){.number = process_hub()->stream_count++};
    release_lock(&process_hub()->lock);
}

/* Where to count the stream's lost events. Returns NULL if no file of the process is mapped. */
static uint64_t *where_to_count(const struct stream *stream)
{
    struct calls_header *header = stream->buffer;
    return header ? &header->dropped : process_hub()->mapped_losses;
}

/* Makes room in a full buffer. Returns false if the stream has failed, or has been replaced by a new one. */
static bool make_room(struct stream *stream)
{
    struct calls_header *header = stream->buffer;
    if (stream->dropped)
        return false;
    if (header && header->stale) {
        free_stale_half(stream, header);
        return true;
    }
    int64_t descriptor = borrow_descriptor(stream, CALLS_SUFFIX);
    if (descriptor == -EACCES && header && SYSTEM_CALL(__NR_access, module_state()->folder.bytes, MAY_WRITE) == 0) {
        start_new_stream(stream);
        return false;
    }
    int64_t failure = descriptor < 0 ? descriptor : grow_stream(stream, descriptor);
    return_descriptor(descriptor);
    if (failure)
        give_up_stream(stream, where_to_count(stream), failure);
    return !failure;
}

bool append_word(struct stream *stream, uint64_t word)
{
    for (uint64_t *place = stream->cursor;; place++) {
        uint64_t unused = 0;
        if (place >= stream->limit) {
            stream->cursor = stream->limit;
            if (!make_room(stream))
                return false;
            place = stream->cursor;
        }
        if (__atomic_compare_exchange_n(place, &unused, word, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
            stream->cursor = place + 1;
            return true;
        }
    }
}

/* Turns the module off if the Graft that attached has died, since nothing else would ever stop the recording. */
static void check_watcher(struct hub *hub, uint64_t now)
{
    struct runtime_state *state = module_state();
    uint64_t attacher = state->control.attacher;
    if (!attacher || now - hub->last_watch < WATCH_INTERVAL)
        return;
    take_lock(&module_gate()->lock);
    if (process_identity(state, attacher % (1 << OWNER_PID_BITS)) == attacher) {
        hub->last_watch = now;
    } else {
        state->control.stage = STAGE_OFF;
        module_gate()->threads = NULL;
    }
    release_lock(&module_gate()->lock);
}

/* Reads the time-stamp counter into `ticks`. If that is too far from the stream's base for an event, this appends a
 * new base. Returns false as append_word does. */
static bool move_time_base(struct stream *stream, uint64_t *ticks)
{
    struct hub *hub = process_hub();
    *ticks = __builtin_ia32_rdtsc();
    if (!((*ticks - stream->ticks) >> EVENT_TIME_BITS))
        return true;
    uint64_t now = read_clocks(ticks);
    if (!now) {
        give_up_stream(stream, where_to_count(stream), -ENOSYS);
        return false;
    }
    check_watcher(hub, now);
    stream->ticks = *ticks;
    return append_word(stream, control_word(CONTROL_TICKS, *ticks - hub->start_ticks)) &&
           append_word(stream, control_word(CONTROL_NANOSECONDS, now - hub->start_nanoseconds));
}

/* Appends a new base for stack addresses, if `frame`, which is in words, is out of the present one's range. */
static bool move_frame_base(struct stream *stream, uint64_t frame)
{
    if (!((frame - stream->frame_base) >> EVENT_FRAME_BITS))
        return true;
    uint64_t top = frame + ROOM_ABOVE_FRAME;
    stream->frame_base = top > 1 << EVENT_FRAME_BITS ? top - (1 << EVENT_FRAME_BITS) : 0;
    return append_word(stream, control_word(CONTROL_FRAME_BASE, stream->frame_base));
}

static bool append_with_bases(struct stream *stream, uint64_t probe, uint64_t frame)
{
    uint64_t function = probe % PROBE_CHECKS_THREAD + module_gate()->first_function;
    uint64_t ticks;
    return move_frame_base(stream, frame) && move_time_base(stream, &ticks) &&
           append_word(stream, function << EVENT_FUNCTION_SHIFT | (uint64_t)(uint16_t)frame << EVENT_TIME_BITS |
                                   ticks % (1 << EVENT_TIME_BITS));
}

/* Whether the next event is only to be counted as lost. A stream that has failed tries again now and then: the disk,
 * or the table of descriptors, may have room by then. */
static bool only_counts(const struct stream *stream)
{
    const uint64_t *dropped = stream->dropped;
    return dropped && *dropped % DROPS_BETWEEN_TRIES;
}

static void append_event(struct stream *stream, uint64_t probe, uint64_t frame, const uint64_t *preserved)
{
    if (stream->dropped && !only_counts(stream)) {
        stream->dropped = NULL;
        stream->ticks = stream->frame_base = 0;
    }
    while (!stream->dropped && !append_with_bases(stream, probe, frame / sizeof(uint64_t)))
        ; /* a new stream has been started */
    if (stream->dropped)
        __atomic_fetch_add(stream->dropped, 1, __ATOMIC_RELAXED);
    else if (probe & PROBE_TAKES_STACK)
        append_stack(stream, (const uint64_t *)frame, preserved);
}

bool try_without_system_calls(const void *pushed)
{
    (void)pushed;
    if (module_state()->control.stage == STAGE_OFF)
        return true;
    struct thread *thread = module_gate()->threads ? thread_by_base() : NULL;
    uint64_t *dropped = thread ? thread->stream.dropped : NULL;
    if (!dropped || !only_counts(&thread->stream))
        return false;
    __atomic_fetch_add(dropped, 1, __ATOMIC_RELAXED);
    return true;
}

/* The helper has left the place of the function's return address in r8. */
void take_slow_path(const void *pushed, const struct program_registers *registers)
{
    const struct pushed_event *saved = pushed;
    start_recording();
    if (module_state()->control.stage != STAGE_RECORDING)
        return;
    struct thread *thread = lock_own_thread();
    if (!thread) {
        give_up_stream(&(struct stream){0}, NULL, -ENOMEM);
        return;
    }
    append_event(&thread->stream, (uint32_t)saved->probe, registers->r8, registers->preserved);
    if (thread->stream.dropped)
        module_gate()->has_failed_stream = true;
    release_lock(&thread->lock);
}

void do_without_slow_path(const void *pushed)
{
    (void)pushed;
    tally_loss();
}
