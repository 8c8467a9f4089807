/* The slow path of memory traces. It gives a thread its ring and GS base, finishes a probe that a signal has
 * interrupted, hands on full buffers, and writes the markers for time and context. */
#include "memory.h"

#include "unwind/readable.h"

#include <linux/time.h>

enum {
    RED_ZONE = 128,
    CONTEXT_SIZE = 304,               /* the kernel's struct ucontext; the signal's details follow it */
    CONTEXT_STACK = 2,                /* in 64-bit words from the context's start: the alternate stack */
    CONTEXT_STACK_SIZE = 4,           /* likewise */
    CONTEXT_INSTRUCTION_POINTER = 21, /* likewise */
    CONTEXT_FLOAT_STATE = 28,         /* likewise: the pointer to the floating-point state */
    FLOAT_STATE_MAGIC = 116,          /* in 32-bit words from that state's start: struct _fpx_sw_bytes's magic1 */
    FLOAT_STATE_PADDING = 127,        /* likewise: the last word of that struct's padding */
    EXTENDED_STATE = 0x46505853,      /* FP_XSTATE_MAGIC1 */
    LONGEST_PROBE = 64,
    OPCODE_SET = 0xc7,
    SHORT_ACCESS_SIZE = 4,
    BUFFERS_BETWEEN_CHECKS = 256, /* after this many, all pages are looked up again, since the kernel may move any */
};

static void put_marker(struct stream *stream, enum entry_marker marker, uint32_t count, uint64_t first, uint64_t second)
{
    const uint64_t values[] = {first, second};
    uint32_t word = entry_word(marker, count);
    uint8_t *entry = (uint8_t *)stream->cursor;
    __builtin_memcpy(entry + sizeof word, values, count * sizeof *values);
    __atomic_signal_fence(__ATOMIC_RELEASE); /* the packer may be reading this buffer */
    __builtin_memcpy(entry, &word, sizeof word);
    stream->cursor = (uint64_t *)(entry + entry_size(word));
}

static void put_time(struct stream *stream)
{
    struct hub *hub = process_hub();
    uint32_t cpu = 0;
    if (hub->has_rdtscp)
        __builtin_ia32_rdtscp(&cpu);
    uint64_t now = clock_nanoseconds(CLOCK_MONOTONIC);
    if (now)
        hub->last_time = now - hub->start_nanoseconds;
    put_marker(stream, MARKER_TIME, 2, now ? now - hub->start_nanoseconds : hub->last_time, cpu & 0xfff);
}

static void put_context(struct thread *thread)
{
    struct tracer *tracer = thread->stream.buffer;
    thread->stream.modules = process_hub()->module_count;
    tracer->fs_base = thread->real_base;
    put_marker(&thread->stream, MARKER_CONTEXT, 2, thread->stream.modules, tracer->fs_base);
}

static void put_data_markers(struct thread *thread, const struct saved_registers *saved, bool is_new)
{
    struct stack_range stack = is_new ? find_stack((uint64_t)saved, thread->real_base) : (struct stack_range){0};
    uint64_t block = take_stored_pointer(thread->stream.buffer, saved);
    if (stack.end)
        put_marker(&thread->stream, MARKER_STACK_RANGE, 2, stack.start, stack.end);
    if (block)
        put_marker(&thread->stream, MARKER_STORED_POINTER, 1, block, 0);
}

/* The signal's context if this is a handler's entry, or else NULL. The kernel passes a handler the addresses of the
 * context, which lies right behind its return address, and of the details that follow that. */
static uint64_t *signal_context(const struct saved_registers *saved)
{
    uint64_t context = (uint64_t)(saved + 1) + RED_ZONE + sizeof(uint64_t);
    return saved->reason == SLOW_PATH_AT_ENTRY && saved->rdx == context && saved->rsi == context + CONTEXT_SIZE
               ? (uint64_t *)context
               : NULL;
}

/* Whether this context is seen for the first time; a handler's tail call looks like another signal. Each context is
 * marked, in padding that the kernel clears for every signal and never reads. */
static bool is_new_signal(const uint64_t *context)
{
    uint32_t *state = (uint32_t *)context[CONTEXT_FLOAT_STATE];
    if ((uint64_t)state - (uint64_t)context >= PAGE_BYTES || state[FLOAT_STATE_MAGIC] != EXTENDED_STATE)
        return true;
    bool is_marked = state[FLOAT_STATE_PADDING] == EXTENDED_STATE;
    state[FLOAT_STATE_PADDING] = EXTENDED_STATE;
    return !is_marked;
}

/* The start of the probe that this address lies inside, or NULL. */
static const uint8_t *find_probe(uint64_t address)
{
    uint64_t lowest = address - LONGEST_PROBE;
    if (!page_is_readable(address))
        return NULL;
    lowest = page_is_readable(lowest) ? lowest : align_up(lowest, PAGE_BYTES);
    for (uint64_t start = address - CURSOR_ACCESS_SIZE;
         start >= lowest && !accesses_cursor((const uint8_t *)start, OPCODE_STORE); start--)
        if (accesses_cursor((const uint8_t *)start, OPCODE_LOAD))
            return (const uint8_t *)start;
    return NULL;
}

/* Does the work of a probe that a signal has interrupted, and makes the context resume behind it. Sending it back to
 * its start instead would never let a program that single-steps itself get past it. x86_put_log emits this:
 *
 *     mov %gs:cursor, %scratch
 *     mov %reg, 4+8*i(%scratch)      for each value
 *     movl $word, (%scratch)
 *     lea size(%scratch), %scratch
 *     mov %scratch, %gs:cursor */
static void finish_probe(struct stream *stream, uint64_t *context)
{
    /* Where the context holds each register, in words. */
    static const uint8_t places[] = {18, 19, 17, 16, 20, 15, 14, 13, 5, 6, 7, 8, 9, 10, 11, 12};
    const uint8_t *code = find_probe(context[CONTEXT_INSTRUCTION_POINTER]);
    if (!code)
        return;
    uint8_t *entry = (uint8_t *)stream->cursor;
    size_t size = sizeof(uint32_t);
    for (code += CURSOR_ACCESS_SIZE; code[1] == OPCODE_STORE && code[0] != OPCODE_SET;
         code += SHORT_ACCESS_SIZE, size += sizeof *context)
        __builtin_memcpy(entry + size, &context[places[(code[0] & 4) << 1 | (code[2] >> 3 & 7)]], sizeof *context);
    code += code[0] == OPCODE_SET ? SHORT_ACCESS_SIZE - 1 : SHORT_ACCESS_SIZE;
    __builtin_memcpy(entry, code, sizeof(uint32_t));
    stream->cursor = (uint64_t *)(entry + size);
    context[CONTEXT_INSTRUCTION_POINTER] = (uint64_t)code + sizeof(uint32_t) + SHORT_ACCESS_SIZE + CURSOR_ACCESS_SIZE;
}

/* Regions need to know of an alternate stack, which may lie above the thread's own. */
static void put_signal(struct stream *stream, const uint64_t *context)
{
    bool gives_stack = ((struct tracer *)stream->buffer)->ring->has_regions &&
                       in_range((uint64_t)context, context[CONTEXT_STACK], context[CONTEXT_STACK_SIZE]);
    put_marker(stream, MARKER_SIGNAL, gives_stack ? 2 : 0, context[CONTEXT_STACK], context[CONTEXT_STACK_SIZE]);
}

static bool may_fork(const struct saved_registers *saved)
{
    uint32_t number = (uint32_t)saved->rax;
    return saved->reason == SLOW_PATH_BEFORE_LEAVING ||
           (saved->reason == SLOW_PATH_BEFORE_SYSTEM_CALL &&
            (number == __NR_clone || number == __NR_clone3 || number == __NR_fork || number == __NR_vfork));
}

/* A heap that grows leaves its pages where they are. */
static bool may_change_mappings(const struct saved_registers *saved)
{
    uint32_t number = (uint32_t)saved->rax;
    if (number == __NR_brk)
        return saved->rdi && saved->rdi < (uint64_t)SYSTEM_CALL(__NR_brk, 0);
    return number == __NR_munmap || number == __NR_mremap || number == __NR_madvise || number == __NR_mmap ||
           number == __NR_shmdt || number == __NR_clone || number == __NR_clone3 || number == __NR_fork ||
           number == __NR_execve || number == __NR_execveat || number == __NR_exit_group || number == __NR_kill ||
           number == __NR_tgkill;
}

/* Looks up the pages of all threads' entries, before a system call that may take pages away. */
static void translate_all_threads(struct hub *hub)
{
    take_lock(&hub->workspace_lock);
    for (struct thread *thread = hub->threads; thread < hub->threads + hub->thread_count; thread++) {
        take_lock(&thread->lock);
        if (thread->id && thread->stream.buffer && !ring_is_cut(((struct tracer *)thread->stream.buffer)->ring))
            translate_pages(&thread->stream);
        release_lock(&thread->lock);
    }
    __atomic_fetch_add(&shared_state()->epoch, 1, __ATOMIC_RELAXED);
    release_lock(&hub->workspace_lock);
}

/* Does for the thread's stream whatever the reason for this slow path calls for. `is_new` if it has just got its
 * ring. */
static void update_stream(struct thread *thread, const struct saved_registers *saved, bool is_new)
{
    struct stream *stream = &thread->stream;
    struct tracer *tracer = stream->buffer;
    uint64_t *context = signal_context(saved);
    bool needs_pages = graft_config.has_pages && saved->reason >= SLOW_PATH_BEFORE_LEAVING &&
                       saved->reason != SLOW_PATH_AFTER_SYSTEM_CALL;
    join_regions(stream, is_new);
    /* A buffer is cut before it is translated, and only cutting tells in which region a child starts. */
    bool must_cut = (needs_pages && ring_is_cut(tracer->ring)) || (tracer->ring->has_regions && may_fork(saved));
    bool is_full = !((uint64_t)stream->cursor & BUFFER_LIMIT) || (must_cut && !is_new);
    if (context && !is_new) {
        finish_probe(stream, context);
        __builtin_memset(stream->cursor, 0, ENTRY_MAX_SIZE);
        if (is_new_signal(context))
            put_signal(stream, context);
    }
    if (is_full) {
        finish_buffer(stream);
        if (tracer->ring->produced % BUFFERS_BETWEEN_CHECKS == 0)
            __atomic_fetch_add(&shared_state()->epoch, 1, __ATOMIC_RELAXED);
    } else if (needs_pages) {
        translate_pages(stream);
    }
    if (is_new || is_full || saved->reason == SLOW_PATH_AFTER_SYSTEM_CALL)
        put_time(stream);
    if (is_new || is_full || stream->modules != process_hub()->module_count || tracer->fs_base != thread->real_base)
        put_context(thread);
    put_data_markers(thread, saved, is_new);
}

/* A thread that has been refused a ring does not ask again. */
static bool has_no_ring(const struct thread *thread)
{
    return !thread->stream.buffer && thread->stream.dropped;
}

/* Returns false if the thread has nowhere to log. */
static bool serve_own_thread(const struct saved_registers *saved)
{
    struct thread *thread = lock_own_thread();
    if (!thread) {
        give_up_stream(&(struct stream){0}, NULL, -ENOMEM);
        return false;
    }
    bool is_new = !thread->stream.buffer;
    if (is_new && !has_no_ring(thread) && !open_ring(&thread->stream))
        give_up_stream(&thread->stream, NULL, -ENOMEM);
    bool has_ring = thread->stream.buffer;
    if (has_ring) {
        update_stream(thread, saved, is_new);
        set_gs_base((uint64_t)thread);
    } else {
        module_gate()->has_failed_stream = true;
    }
    release_lock(&thread->lock);
    if (graft_config.has_pages && saved->reason == SLOW_PATH_BEFORE_SYSTEM_CALL && may_change_mappings(saved))
        translate_all_threads(process_hub());
    return has_ring;
}

static bool program_wants_gs(const struct saved_registers *saved)
{
    return saved->reason == SLOW_PATH_BEFORE_USE_OF_GS || is_base_of_program(gs_base());
}

bool try_without_system_calls(const void *pushed)
{
    const struct saved_registers *saved = pushed;
    const struct runtime_state *state = module_state();
    if (state->probes == PROBES_RETIRED) {
        if (saved->reason == SLOW_PATH_BEFORE_USE_OF_GS)
            release_gs();
        return true;
    }
    const struct thread *thread = module_gate()->threads ? thread_by_base() : NULL;
    if (state->probes != PROBES_STUCK && (!thread || !has_no_ring(thread) || program_wants_gs(saved)))
        return false;
    use_sink();
    return true;
}

void take_slow_path(const void *pushed, const struct program_registers *registers)
{
    (void)registers;
    const struct saved_registers *saved = pushed;
    const struct runtime_state *state = module_state();
    start_recording();
    if (state->control.stage == STAGE_RECORDING && (process_hub()->has_yielded_gs || program_wants_gs(saved)))
        yield_gs();
    bool can_run_on = state->control.stage == STAGE_RECORDING ? serve_own_thread(saved) : retire_probes(&graft_config);
    if (!can_run_on)
        use_sink();
    else if (saved->reason == SLOW_PATH_BEFORE_USE_OF_GS)
        release_gs();
}

/* The thread's ring keeps what it has. */
void do_without_slow_path(const void *pushed)
{
    (void)pushed;
    if (module_state()->probes == PROBES_RETIRED)
        return;
    tally_loss();
    use_sink();
}

void before_use_of_gs(void)
{
    take_slow_path(&(const struct saved_registers){.reason = SLOW_PATH_BEFORE_USE_OF_GS}, NULL);
}
