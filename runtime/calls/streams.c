/* The slow path of calls: writes events into a thread's buffer, and grows and flushes that as calls.h describes. The
 * same buffer is used again and again, since a fresh page of a file costs as much as a hundred events. */
#include "flush.h"

#include "base/numbers.h"
#include "runtime/abi/pauses.h"
#include "values.h"

#include <linux/mman.h>
#include <linux/prctl.h>
#include <linux/time.h>

enum {
    MAY_WRITE = 2, /* W_OK */
    DROPS_BETWEEN_TRIES = 4096,
    WATCH_INTERVAL = 50000000,     /* nanoseconds */
    FLUSHES_BETWEEN_REQUESTS = 64, /* for a larger buffer, under --max-size */
};

const enum recording_kind runtime_kind = RECORDING_CALLS;

/* Modules that were instrumented apart may have different options. */
static void adopt_options(struct call_options *options, const struct call_options *own)
{
    options->is_summary |= own->is_summary && !options->max_size;
    options->has_within |= own->has_within;
    options->min_time = options->min_time ? options->min_time : own->min_time;
    if (!options->is_summary && !options->max_size)
        options->max_size = own->max_size;
}

static void note_identities(struct hub *hub)
{
    if (!hub->identities) {
        struct hub_mapping *table = claim_hub_mapping(sizeof *table + (sizeof(uint64_t) << EVENT_FUNCTION_BITS));
        hub->identities = table ? (uint64_t *)(table + 1) : NULL;
    }
    if (hub->identities)
        __builtin_memcpy(hub->identities + module_gate()->first_function, config_place(graft_config.identities),
                         graft_config.function_count * sizeof(uint64_t));
}

void note_module(struct hub *hub)
{
    note_errno_function(hub);
    adopt_options(&hub->options, &graft_config.calls);
    map_pauses(hub);
    if (graft_config.identities)
        note_identities(hub);
}

void before_use_of_gs(void)
{
}

static int64_t map_buffer(struct stream *stream, int64_t descriptor)
{
    const struct call_options options = process_hub()->options;
    uint32_t size = buffer_size_for(&options);
    int64_t result = reserve_space(descriptor, 0, PAGE_BYTES);
    if (!result)
        result = SYSTEM_CALL(__NR_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (result < 0)
        return result;
    struct calls_header *header = stream->buffer = (void *)result;
    header->thread = (uint32_t)SYSTEM_CALL(__NR_gettid);
    header->options = options;
    header->buffer_size = size;
    header->first_time = clock_nanoseconds(CLOCK_MONOTONIC) - process_hub()->start_nanoseconds;
    header->first_cpu_time = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    fill_file_header(&header->file, CALLS_FORMAT, sizeof *header);
    if (!process_hub()->mapped_losses)
        process_hub()->mapped_losses = &header->dropped;
    stream->cursor = (uint64_t *)(header + 1);
    __atomic_store_n(&stream->limit, (uint64_t *)(result + PAGE_BYTES), __ATOMIC_RELEASE);
    return 0;
}

/* Doubles the buffer's usable part. It starts small, for the many threads that do little. The new pages are
 * touched now, in a pause, or the fault on each would fall into some call. */
static int64_t grow_buffer(struct stream *stream, int64_t descriptor, uint64_t size)
{
    int64_t failure = reserve_space(descriptor, size, size);
    if (failure)
        return failure;
    __builtin_memset(stream->limit, 0, size);
    __atomic_store_n(&stream->limit, stream->limit + size / sizeof(uint64_t), __ATOMIC_RELEASE);
    return 0;
}

static void free_stale_half(struct stream *stream, struct calls_header *header)
{
    uint64_t *end = stream->limit + header->stale / sizeof(uint64_t);
    __builtin_memset(stream->limit, 0, header->stale);
    __atomic_store_n(&header->stale, 0, __ATOMIC_RELEASE);
    __atomic_store_n(&stream->limit, end, __ATOMIC_RELEASE);
}

/* Under --max-size, all buffers share a budget. A thread that was refused asks again now and then. */
static bool may_grow(const struct calls_header *header, uint64_t size)
{
    if (size >= header->buffer_size || !header->options.max_size)
        return size < header->buffer_size;
    return header->flushed / 2 % FLUSHES_BETWEEN_REQUESTS == 0 && flight_take_room(&header->options, (int64_t)size);
}

static int64_t grow_stream(struct stream *stream, int64_t descriptor)
{
    uint64_t size = (uintptr_t)stream->limit - (uintptr_t)stream->buffer;
    bool is_new = !stream->buffer;
    int64_t failure = is_new ? map_buffer(stream, descriptor) : 0;
    if (stream->buffer) /* threads get their names after they start */
        SYSTEM_CALL(__NR_prctl, PR_GET_NAME, ((struct calls_header *)stream->buffer)->name);
    if (is_new)
        return failure;
    return may_grow(stream->buffer, size) ? grow_buffer(stream, descriptor, size)
                                          : flush_buffer(stream, descriptor, false);
}

/* Gives the thread a new file. After a change of user it may be barred from its old one, but still allowed to create
 * one. The old buffer stays mapped, for a probe that was interrupted. */
static void start_new_stream(struct stream *stream)
{
    release_drain(stream);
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
            if (!stream->waits_since && stream->buffer && !stream->dropped)
                stream->waits_since = __builtin_ia32_rdtsc();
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

static bool append_base(struct stream *stream, enum control_type type, uint64_t value)
{
    if (!append_word(stream, control_word(type, value)))
        return false;
    stream->settled = (uint32_t)(stream->cursor - (uint64_t *)((struct calls_header *)stream->buffer + 1));
    return true;
}

/* Converts a number of ticks. `ticks` and `now` are the counter and the clock at one moment. */
static uint64_t nanoseconds_of(uint64_t count, uint64_t ticks, uint64_t now)
{
    const struct hub *hub = process_hub();
    uint64_t tick_length = length_of_tick(now - hub->start_nanoseconds, ticks - hub->start_ticks);
    return (uint64_t)((unsigned __int128)count * tick_length >> TICK_FRACTION_BITS);
}

void append_pause_for_room(struct stream *stream)
{
    uint64_t ticks;
    uint64_t now = stream->waits_since && !stream->dropped ? read_clocks(&ticks) : 0;
    if (now) {
        struct calls_header *header = stream->buffer;
        header->paused += nanoseconds_of(ticks - min_u64(ticks, stream->waits_since), ticks, now);
        append_base(stream, CONTROL_PAUSED, header->paused);
    }
    stream->waits_since = 0;
}

/* The time-stamp counter at the stream's last event, or at its base of times if the buffer has no event since. */
static uint64_t ticks_of_last_event(const struct stream *stream)
{
    const uint64_t *word = stream->cursor;
    while (word > (const uint64_t *)((const struct calls_header *)stream->buffer + 1))
        if (event_kind_of(*--word) != EVENT_CONTROL)
            return stream->ticks + (*word - stream->ticks) % (1 << EVENT_TIME_BITS);
    return stream->ticks;
}

/* For how long the thread has waited for Graft since its last event. A pause that is too short to move the base of
 * times goes unnoticed. */
static uint64_t new_pause(const struct stream *stream, uint64_t ticks, uint64_t now)
{
    const struct hub *hub = process_hub();
    if (!hub->pauses || !hub->pauses->count || !stream->buffer || !stream->ticks)
        return 0;
    uint64_t since = nanoseconds_of(ticks - ticks_of_last_event(stream), ticks, now);
    return since < now ? paused_between((uint32_t)SYSTEM_CALL(__NR_gettid), now - since, now) : 0;
}

/* Appends what comes with a new base of times. */
static bool append_thread_times(struct stream *stream, uint64_t pause)
{
    struct calls_header *header = stream->buffer;
    uint64_t cpu_time = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    header->paused += pause;
    return (!pause || append_base(stream, CONTROL_PAUSED, header->paused)) &&
           (cpu_time < header->first_cpu_time ||
            append_base(stream, CONTROL_CPU_TIME, cpu_time - header->first_cpu_time));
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
    uint64_t pause = new_pause(stream, *ticks, now);
    stream->ticks = *ticks;
    return append_base(stream, CONTROL_TICKS, *ticks - hub->start_ticks) &&
           append_base(stream, CONTROL_NANOSECONDS, now - hub->start_nanoseconds) && append_thread_times(stream, pause);
}

/* Appends a new base for stack addresses, if `frame`, which is in words, is out of the present one's range. */
static bool move_frame_base(struct stream *stream, uint64_t frame)
{
    if (!((frame - stream->frame_base) >> EVENT_FRAME_BITS))
        return true;
    stream->frame_base = frame_base_for(frame);
    return append_base(stream, CONTROL_FRAME_BASE, stream->frame_base);
}

/* A new stream gets its file before the clock is read, or the thread's first call would seem to take that long. */
static bool append_with_bases(struct stream *stream, uint64_t probe, uint64_t frame)
{
    uint64_t function = probe % PROBE_CHECKS_THREAD + module_gate()->first_function;
    uint64_t ticks;
    return (stream->buffer || make_room(stream)) && move_time_base(stream, &ticks) && move_frame_base(stream, frame) &&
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
    append_pause_for_room(stream);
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
    if (!thread->stream.buffer && !thread->stream.dropped && process_hub()->spare_stream_count)
        take_over_spare_stream(&thread->stream);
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
