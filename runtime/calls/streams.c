/* A thread's stream. Its buffer is a mapping of the file, so a kill loses nothing. It is used again and again, since
 * a fresh page of a file costs as much as a hundred events. */
#include "calls.h"

#include <linux/mman.h>
#include <linux/prctl.h>
#include <linux/time.h>

enum {
    PAGE_SIZE = 4096,
    WATCH_INTERVAL = 50000000,                      /* nanoseconds */
    ROOM_ABOVE_FRAME = 1 << (EVENT_FRAME_BITS - 2), /* stacks grow down */
};

const enum recording_kind runtime_kind = RECORDING_CALLS;

void note_module(struct hub *hub)
{
    (void)hub;
}

void close_stream(struct stream *stream)
{
    if (stream->buffer)
        SYSTEM_CALL(__NR_munmap, stream->buffer, CALLS_BUFFER_SIZE);
    stream->cursor = stream->limit = stream->dropped = NULL;
    stream->buffer = NULL;
    stream->ticks = stream->frame_base = 0;
}

static int64_t map_buffer(struct stream *stream, int64_t descriptor)
{
    int64_t result = reserve_space(descriptor, 0, PAGE_SIZE);
    if (!result)
        result = SYSTEM_CALL(__NR_mmap, NULL, CALLS_BUFFER_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (result < 0)
        return result;
    struct calls_header *header = stream->buffer = (void *)result;
    header->thread = (uint32_t)SYSTEM_CALL(__NR_gettid);
    fill_file_header(&header->file, CALLS_MAGIC, sizeof *header);
    stream->cursor = (uint64_t *)(header + 1);
    __atomic_store_n(&stream->limit, (uint64_t *)(result + PAGE_SIZE), __ATOMIC_RELEASE);
    return 0;
}

/* The buffer starts small, for the many threads that do little. */
static int64_t grow_buffer(struct stream *stream, int64_t descriptor, uint64_t size)
{
    int64_t failure = reserve_space(descriptor, size, size);
    if (!failure)
        __atomic_store_n(&stream->limit, stream->limit + size / sizeof(uint64_t), __ATOMIC_RELEASE);
    return failure;
}

/* A probe that a signal has interrupted may still hold a cursor from before. It then leaves a gap, and no more. */
static int64_t flush_buffer(struct stream *stream, int64_t descriptor)
{
    struct calls_header *header = stream->buffer;
    uint64_t size = CALLS_BUFFER_SIZE - sizeof *header;
    uint64_t offset = CALLS_BUFFER_SIZE + header->flushed;
    if (!is_within_size_limit(offset + size))
        return -EFBIG;
    int64_t written = SYSTEM_CALL(__NR_pwrite64, descriptor, header + 1, size, offset);
    if (written != (int64_t)size)
        return written < 0 ? written : -ENOSPC;
    __atomic_store_n(&header->flushed, header->flushed + size + 1, __ATOMIC_RELEASE);
    __builtin_memset(header + 1, 0, size);
    __atomic_store_n(&header->flushed, header->flushed - 1, __ATOMIC_RELEASE);
    stream->cursor = (uint64_t *)(header + 1);
    return 0;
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

static bool make_room(struct stream *stream)
{
    if (stream->dropped)
        return false;
    int64_t descriptor = open_stream(stream, CALLS_SUFFIX);
    int64_t failure = descriptor < 0 ? descriptor : grow_stream(stream, descriptor);
    if (failure)
        give_up_stream(stream, stream->buffer ? &((struct calls_header *)stream->buffer)->dropped : NULL, failure);
    if (descriptor >= 0)
        system_close(descriptor);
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

/* If Graft is killed while it is attached, nothing else would ever stop the recording. */
static void check_watcher(struct hub *hub, uint64_t now)
{
    struct runtime_state *state = module_state();
    uint64_t watcher = state->control.watcher;
    if (!watcher || now - hub->last_watch < WATCH_INTERVAL)
        return;
    take_lock(&module_gate()->lock);
    if (process_identity(state, watcher % (1 << SLOT_OWNER_PID_BITS)) == watcher) {
        hub->last_watch = now;
    } else {
        state->control.stage = STAGE_OFF;
        module_gate()->threads = NULL;
    }
    release_lock(&module_gate()->lock);
}

/* Returns a time that the base covers. */
static uint64_t move_time_base(struct stream *stream)
{
    struct hub *hub = process_hub();
    uint64_t ticks = __builtin_ia32_rdtsc();
    if (!((ticks - stream->ticks) >> EVENT_TIME_BITS))
        return ticks;
    uint64_t now = clock_nanoseconds(CLOCK_MONOTONIC);
    ticks = __builtin_ia32_rdtsc();
    append_word(stream, control_word(CONTROL_TICKS, ticks - hub->start_ticks));
    append_word(stream, control_word(CONTROL_NANOSECONDS, now - hub->start_nanoseconds));
    stream->ticks = ticks;
    check_watcher(hub, now);
    return ticks;
}

static void append_event(struct stream *stream, uint64_t probe, const uint64_t *frame_and_saved)
{
    uint64_t frame = frame_and_saved[0] / sizeof(uint64_t);
    if ((frame - stream->frame_base) >> EVENT_FRAME_BITS) {
        uint64_t top = frame + ROOM_ABOVE_FRAME;
        uint64_t base = top > 1 << EVENT_FRAME_BITS ? top - (1 << EVENT_FRAME_BITS) : 0;
        append_word(stream, control_word(CONTROL_FRAME_BASE, base));
        stream->frame_base = base;
    }
    uint64_t ticks = move_time_base(stream);
    uint64_t function = probe % PROBE_CHECKS_THREAD + module_gate()->first_function;
    if (!append_word(stream, function << EVENT_FUNCTION_SHIFT | (uint64_t)(uint16_t)frame << EVENT_TIME_BITS |
                                 ticks % (1 << EVENT_TIME_BITS)))
        __atomic_fetch_add(stream->dropped, 1, __ATOMIC_RELAXED);
    else if (probe & PROBE_TAKES_STACK)
        append_stack(stream, (const uint64_t *)frame_and_saved[0], frame_and_saved + 1);
}

void note_event(uint64_t probe, const uint64_t *frame_and_saved)
{
    if (!__atomic_load_n(&module_gate()->is_open, __ATOMIC_ACQUIRE))
        start_recording();
    if (module_state()->control.stage != STAGE_RECORDING)
        return;
    struct thread *thread = module_gate()->threads ? thread_by_base() : NULL;
    if (thread && thread->stream.dropped) {
        __atomic_fetch_add(thread->stream.dropped, 1, __ATOMIC_RELAXED);
        return;
    }
    uint64_t mask = hold_signals();
    if (!module_gate()->is_open) /* a handler has forked meanwhile */
        start_recording();
    thread = module_state()->control.stage == STAGE_RECORDING ? lock_own_thread() : NULL;
    if (thread) {
        append_event(&thread->stream, probe, frame_and_saved);
        release_lock(&thread->lock);
    }
    restore_signals(mask);
}
