/* Huge pages for glibc's main heap and for its large blocks, and the reasons to stop asking for them. */
#include "huge_pages.h"

#include <linux/prctl.h>
#include <linux/resource.h>

enum {
    /* The parameters of mallopt, and glibc's own step. */
    TRIM_THRESHOLD = -1,
    TOP_PAD = -2,
    MMAP_THRESHOLD = -3,
    USUAL_GROWTH_STEP = 128 << 10,

    SMALL_HEAP = 1 << 20, /* a heap up to this size is left alone */

    /* The huge page in which a step ends is touched before the next step covers it, and so stays in small pages. Large
     * steps make that rare, and cost only address space. But freed memory is kept up to one step. The step must
     * stay below the 64 MiB of a thread's heap, or glibc never unmaps an empty one. */
    GROWTH_FACTOR = 8,
    MAX_GROWTH_STEP = 56 << 20,

    /* Setting a step stops glibc from adapting the size from which a block gets a mapping of its own, so that size is
     * set too. A block below it reuses the heap's pages. One above it is large enough for huge pages by itself. */
    OWN_MAPPING_SIZE = 8 << 20,

    /* glibc keeps a block's size in the word before it, with flags in the low bits. */
    BLOCK_HEADER_SIZE = 16,
    BLOCK_IS_MAPPED = 2,
    BLOCK_FLAGS = 7,
};

static bool is_limited(uint32_t resource)
{
    struct rlimit64 limit = {0};
    return SYSTEM_CALL(__NR_prlimit64, 0, resource, NULL, &limit) != 0 || limit.rlim_cur != RLIM64_INFINITY;
}

bool has_memory_limit(void)
{
    return is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA);
}

/* Makes the hooks only pass calls on from now on. Returns whether they were still at work. */
static bool switch_off(struct heap_state *state)
{
    return !__atomic_exchange_n(&state->is_off, true, __ATOMIC_RELAXED);
}

static void give_back_spare_memory(struct heap_state *state)
{
    release_reserve(state);
    if (!state->growth_step)
        return;
    state->mallopt(TOP_PAD, USUAL_GROWTH_STEP);
    state->mallopt(TRIM_THRESHOLD, USUAL_GROWTH_STEP);
    state->malloc_trim(0);
}

static void set_growth_step(struct heap_state *state, uint64_t step)
{
    if (step <= state->growth_step)
        return;
    state->growth_step = step;
    state->mallopt(TOP_PAD, (int)step);
    state->mallopt(TRIM_THRESHOLD, 2 * (int)step);
    state->mallopt(MMAP_THRESHOLD, OWN_MAPPING_SIZE);
}

/* The kernel makes a new mapping for each growth of the heap, which has to be advised anew. Threads may race here, and
 * then only repeat one another's work. */
static void follow_heap(struct heap_state *state)
{
    uint64_t end = __atomic_load_n(state->break_variable, __ATOMIC_RELAXED);
    if (end == __atomic_exchange_n(&state->seen_break, end, __ATOMIC_RELAXED) || is_switched_off(state) ||
        end <= state->heap_start + SMALL_HEAP)
        return;
    if (has_memory_limit()) {
        if (switch_off(state))
            give_back_spare_memory(state);
        return;
    }
    uint64_t size = end - state->heap_start;
    set_growth_step(state, min_u64(GROWTH_FACTOR * size, MAX_GROWTH_STEP));
    SYSTEM_CALL(__NR_madvise, state->heap_start, size, MADV_HUGEPAGE);
}

/* The whole mapping is advised, since mremap, and so realloc, works on only one mapping at a time. Its first page is in
 * use already, so a block of which only the start is touched takes no huge page. */
static void advise_own_mapping(const uint64_t *block)
{
    uint64_t start = (uint64_t)block - BLOCK_HEADER_SIZE;
    uint64_t size = block[-1] & ~(uint64_t)BLOCK_FLAGS;
    if ((block[-1] & BLOCK_IS_MAPPED) && size >= 2 * (uint64_t)HUGE_PAGE_BYTES && start % SMALL_PAGE_BYTES == 0)
        SYSTEM_CALL(__NR_madvise, start, size, MADV_HUGEPAGE);
}

void *allocate_slowly(uint64_t first, uint64_t second, uint32_t hook)
{
    struct heap_state *state = heap_state();
    void *(*allocate)(uint64_t, uint64_t) = state->real[hook];
    follow_heap(state);
    void *block = allocate(first, second);
    follow_heap(state);
    if (block && !is_switched_off(state) && (state->gives_malloc_blocks >> hook & 1))
        advise_own_mapping(block);
    return block;
}

/* A sandbox may kill for the hooks' system calls. */
static bool may_enter_sandbox(uint32_t hook, const uint64_t *arguments)
{
    if (hook == HOOK_SYSCALL)
        return arguments[0] == __NR_seccomp || (arguments[0] == __NR_prctl && (uint32_t)arguments[1] == PR_SET_SECCOMP);
    return hook == HOOK_SECCOMP_LOAD || (hook == HOOK_PRCTL && (uint32_t)arguments[0] == PR_SET_SECCOMP);
}

/* Locking all memory, or setting a limit on it, would count the spare memory too. */
static bool will_count_memory(uint32_t hook, const uint64_t *arguments)
{
    bool is_prlimit = hook == HOOK_PRLIMIT || hook == HOOK_PRLIMIT64;
    if (!is_prlimit && hook != HOOK_SETRLIMIT && hook != HOOK_SETRLIMIT64)
        return hook == HOOK_MLOCKALL;
    uint32_t resource = (uint32_t)arguments[is_prlimit];
    uint64_t new_limit = arguments[is_prlimit + 1];
    return new_limit && (resource == RLIMIT_AS || resource == RLIMIT_DATA);
}

/* userfaultfd reports pages that are missing, and an arena that is cut from a used huge page has none. */
static bool will_watch_pages(uint32_t hook, const uint64_t *arguments)
{
    return hook == HOOK_SYSCALL && arguments[0] == __NR_userfaultfd;
}

/* Sandboxes are often entered in the child of a raw clone, where malloc's lock may be held for ever. So the spare
 * memory then stays. */
void watch_call(uint32_t hook, const uint64_t *arguments)
{
    if (may_enter_sandbox(hook, arguments) || will_watch_pages(hook, arguments))
        switch_off(heap_state());
    else if (will_count_memory(hook, arguments) && switch_off(heap_state()))
        give_back_spare_memory(heap_state());
}
