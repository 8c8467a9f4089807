/* Keeps the table of threads. Probes walk it with no lock, so an entry never leaves its chain; it is only used
 * again. */
#include "hub.h"

#include "unwind/readable.h"

#include <asm/prctl.h>
#include <linux/prctl.h>

enum {
    MAX_THREADS = (HUB_FIRST_MAPPING - sizeof(struct hub)) / sizeof(struct thread), /* alive at once */
    THREADS_BETWEEN_SWEEPS = 256,
    CONTROL_BLOCK_WORDS = 256,
};

_Static_assert(HUB_FIRST_MAPPING < HUB_TAIL_NOTES, "the two must not overlap");

static uint64_t own_base(void)
{
    uint64_t base = 0;
    if (module_state()->has_base_instructions)
        __asm__ volatile("rdfsbase %0" : "=r"(base));
    else
        system_call6(__NR_arch_prctl, ARCH_GET_FS, (int64_t)&base, 0, 0, 0, 0);
    return base;
}

static struct thread **bucket_of(uint64_t base)
{
    return &process_hub()->buckets[(uint32_t)base * THREAD_HASH_FACTOR >> (32 - THREAD_BUCKET_BITS)];
}

struct thread *thread_by_base(void)
{
    uint64_t base = own_base();
    struct thread *thread = __atomic_load_n(bucket_of(base), __ATOMIC_ACQUIRE);
    while (thread && thread->base != base)
        thread = thread->next;
    return thread && *thread->id_word == thread->expected_id ? thread : NULL;
}

static bool is_alive(const struct thread *thread)
{
    return SYSTEM_CALL(__NR_tkill, thread->id, 0) != -ESRCH;
}

static void free_thread(struct thread *thread)
{
    __atomic_store_n(&thread->base, NO_BASE, __ATOMIC_RELEASE);
    close_stream(&thread->stream);
    thread->id = 0;
}

/* Nothing tells the runtime that a thread has ended, so this asks the kernel about each. */
static void free_dead_threads(struct hub *hub)
{
    for (struct thread *thread = hub->threads; thread < hub->threads + hub->thread_count; thread++)
        if (thread->id && !is_alive(thread))
            free_thread(thread);
}

/* The main thread runs with an FS base of zero until libc sets one. This moves the stream from that earlier entry to
 * the new one, and returns whether there was any. */
static bool adopt_stream(struct thread *thread)
{
    for (struct thread *earlier = *bucket_of(0); earlier; earlier = earlier->next) {
        if (!earlier->real_base && earlier->id == thread->id) {
            thread->stream = earlier->stream;
            earlier->stream = (struct stream){0};
            free_thread(earlier);
            return true;
        }
    }
    return false;
}

static struct thread *add_thread(struct hub *hub, uint64_t base, uint32_t id)
{
    if (hub->stream_count % THREADS_BETWEEN_SWEEPS == 0)
        free_dead_threads(hub);
    struct thread *thread = *bucket_of(base);
    while (thread && thread->id && is_alive(thread))
        thread = thread->next;
    if (!thread && hub->thread_count == MAX_THREADS)
        return NULL;
    if (thread) {
        free_thread(thread);
    } else {
        thread = &hub->threads[hub->thread_count++];
        thread->base = NO_BASE;
        thread->next = *bucket_of(base);
        __atomic_store_n(bucket_of(base), thread, __ATOMIC_RELEASE);
    }
    thread->real_base = base;
    thread->id = id;
    thread->id_word = NULL;
    if (!base || !adopt_stream(thread))
        thread->stream = (struct stream){.number = hub->stream_count++};
    return thread;
}

/* Searches the thread control block for the thread's ID. This is needed because musl gives the kernel another word
 * to clear at exit, and not every kernel tells which word it was given. */
static const uint32_t *search_control_block(const struct thread *thread)
{
    const uint32_t *words = (const uint32_t *)thread->real_base;
    if (!words || !page_is_readable(thread->real_base))
        return NULL;
    bool goes_on = page_is_readable((uint64_t)(words + CONTROL_BLOCK_WORDS));
    for (size_t i = 0; i < CONTROL_BLOCK_WORDS && (goes_on || !i || (uint64_t)(words + i) % PAGE_BYTES); i++)
        if (words[i] == thread->id)
            return words + i;
    return NULL;
}

/* Finds a word that holds the thread's ID only while it lives. Before the C library has set up the main thread,
 * there is no such word and none is needed, so the entry's own field serves. */
static const uint32_t *find_id_word(const struct thread *thread)
{
    const uint32_t *word = NULL;
    SYSTEM_CALL(__NR_prctl, PR_GET_TID_ADDRESS, &word);
    if (word && page_is_readable((uint64_t)word) && *word == thread->id)
        return word;
    return thread->id == SYSTEM_CALL(__NR_getpid) && !word ? &thread->id : search_control_block(thread);
}

/* Takes the FS base from all other entries, so that their probes take the slow path. Gives it to this thread, unless
 * that only borrows a living thread's base. */
static void claim_base(struct thread *own, bool is_shared)
{
    for (struct thread *other = *bucket_of(own->real_base); other; other = other->next)
        if (other != own && other->real_base == own->real_base)
            other->base = NO_BASE;
    if (!own->id_word && !is_shared) {
        own->id_word = find_id_word(own);
        own->expected_id = own->id;
    }
    if (own->id_word)
        __atomic_store_n(&own->base, own->real_base, __ATOMIC_RELEASE);
}

struct thread *lock_own_thread(void)
{
    struct hub *hub = process_hub();
    uint64_t base = own_base();
    int64_t answer = SYSTEM_CALL(__NR_gettid);
    struct thread *own = thread_by_base();
    if (answer <= 0 && !own) /* a sandbox may refuse to tell */
        return NULL;
    uint32_t id = answer <= 0 ? own->id : (uint32_t)answer;
    if (!own || own->id != id) {
        take_lock(&hub->lock);
        bool is_shared = false;
        own = NULL;
        for (struct thread *thread = *bucket_of(base); thread; thread = thread->next) {
            if (thread->real_base == base && thread->id == id)
                own = thread;
            else if (thread->real_base == base && thread->id && thread->id_word)
                is_shared |= *thread->id_word == thread->expected_id;
        }
        own = own ? own : add_thread(hub, base, id);
        if (own)
            claim_base(own, is_shared);
        release_lock(&hub->lock);
    }
    if (own)
        take_lock(&own->lock);
    return own;
}
