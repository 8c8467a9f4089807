/* Finds what a trace needs to know about data and no inline probe can log: where a thread's stack lies, and the pointer
 * that posix_memalign has stored. */
#include "memory.h"

#include "unwind/readable.h"

#include <linux/resource.h>

/* How far the first thread's stack is taken to reach when it has no limit. */
#define LARGEST_STACK (UINT64_C(1) << 30)

struct stack_search {
    uint64_t pointer;
    struct stack_range range;
    bool can_grow;
};

static bool look_for_stack(void *context, const struct mapping *mapping)
{
    struct stack_search *search = context;
    if (mapping->end <= search->pointer)
        return true;
    search->range = (struct stack_range){mapping->start, mapping->end};
    search->can_grow = mapping->path[0] == '[' && mapping->path[1] == 's'; /* "[stack]" */
    return false;
}

static uint64_t stack_limit(void)
{
    struct rlimit64 limit = {LARGEST_STACK};
    SYSTEM_CALL(__NR_prlimit64, 0, RLIMIT_STACK, NULL, &limit);
    return min_u64(limit.rlim_cur, LARGEST_STACK);
}

/* The kernel may have joined a thread's stack to the mapping above it. C libraries put the thread's control block, to
 * which FS points, in the stack's last page. */
struct stack_range find_stack(uint64_t pointer, uint64_t fs_base)
{
    struct stack_search search = {pointer};
    take_lock(&module_gate()->lock);
    visit_mappings(module_state(), look_for_stack, &search);
    release_lock(&module_gate()->lock);
    struct stack_range range = search.range;
    uint64_t top = fs_base > pointer && fs_base < range.end ? fs_base : pointer;
    if (search.can_grow)
        range.start = min_u64(range.start, range.end - stack_limit());
    else
        range.end = min_u64(range.end, align_up(top + 1, PAGE_BYTES));
    return range;
}

/* A call that returned zero has just stored through its first argument. The place is read only once, even if both the
 * function and its caller have probes. */
uint64_t take_stored_pointer(struct tracer *tracer, const struct saved_registers *saved)
{
    const uint64_t *place = tracer->pointer_place;
    if (saved->reason == SLOW_PATH_BEFORE_POSIX_MEMALIGN)
        tracer->pointer_place = (const uint64_t *)saved->rdi;
    if (saved->reason != SLOW_PATH_AFTER_POSIX_MEMALIGN)
        return 0;
    tracer->pointer_place = NULL;
    return place && !(uint32_t)saved->rax && page_is_readable((uint64_t)place) ? *place : 0;
}
