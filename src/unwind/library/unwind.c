/* Implements libgraft's public functions on the unwinder's core, and keeps its statistics. */
#include <graft/unwind.h>

#include "base/numbers.h"
#include "unwind/library/process.h"

#include <string.h>

enum {
    TOTALS_BITS = 7
};

/* The statistics. Threads are spread over many copies, in different cache lines, so that they do not contend. */
static struct totals {
    _Alignas(128) uint64_t frames;
    uint64_t misses;
    uint64_t evictions;
    uint64_t cut_stacks;
} all_totals[1 << TOTALS_BITS];

static __thread struct totals *own_totals __attribute__((tls_model("initial-exec")));

static void add(uint64_t *total, uint64_t count)
{
    if (count)
        __atomic_fetch_add(total, count, __ATOMIC_RELAXED);
}

static void count_walk(const struct unwind_walk *walk)
{
    static uint32_t threads;
    if (!own_totals)
        own_totals = &all_totals[__atomic_fetch_add(&threads, 1, __ATOMIC_RELAXED) % COUNT_OF(all_totals)];
    add(&own_totals->frames, max_u64(walk->count, walk->misses));
    add(&own_totals->misses, walk->misses);
    add(&own_totals->evictions, walk->evictions);
    add(&own_totals->cut_stacks, walk->end != UNWIND_COMPLETE);
}

static struct graft_unwind_result unwind(const struct unwind_registers *registers, bool is_interrupted, void **frames,
                                         bool *is_exact, size_t capacity)
{
    struct unwind_walk walk = {&this_process, (uint64_t *)frames, is_exact, capacity, known_window()};
    if (is_exact)
        memset(is_exact, false, capacity);
    unwind_stack(&walk, registers, is_interrupted);
    count_walk(&walk);
    return (struct graft_unwind_result){walk.count, (enum graft_unwind_end)walk.end, walk.has_guessed};
}

/* entry.S calls unwind_caller for graft_unwind and unwind_in_detail for graft_unwind_detailed. It adds the caller's
 * registers as the fifth argument. */
size_t unwind_caller(void **frames, size_t capacity, uint64_t, uint64_t, const struct unwind_registers *caller);
struct graft_unwind_result unwind_in_detail(const ucontext_t *context, void **frames, bool *is_exact, size_t capacity,
                                            const struct unwind_registers *caller);

size_t unwind_caller(void **frames, size_t capacity, uint64_t unused, uint64_t also_unused,
                     const struct unwind_registers *caller)
{
    (void)unused;
    (void)also_unused;
    return unwind(caller, false, frames, NULL, capacity).count;
}

struct graft_unwind_result unwind_in_detail(const ucontext_t *context, void **frames, bool *is_exact, size_t capacity,
                                            const struct unwind_registers *caller)
{
    struct unwind_registers interrupted;
    if (context)
        unwind_registers_from_context((const uint64_t *)context->uc_mcontext.gregs, &interrupted);
    return unwind(context ? &interrupted : caller, context, frames, is_exact, capacity);
}

EXPORTED size_t graft_unwind_context(const ucontext_t *context, void **frames, size_t capacity)
{
    return context ? unwind_in_detail(context, frames, NULL, capacity, NULL).count : 0;
}

EXPORTED struct graft_unwind_statistics graft_unwind_get_statistics(void)
{
    struct graft_unwind_statistics total = {0};
    for (const struct totals *totals = all_totals; totals < all_totals + COUNT_OF(all_totals); totals++) {
        total.misses += __atomic_load_n(&totals->misses, __ATOMIC_ACQUIRE);
        total.hits += __atomic_load_n(&totals->frames, __ATOMIC_RELAXED);
        total.resets += __atomic_load_n(&totals->evictions, __ATOMIC_RELAXED);
        total.cut_stacks += __atomic_load_n(&totals->cut_stacks, __ATOMIC_RELAXED);
    }
    total.hits -= min_u64(total.hits, total.misses);
    return total;
}
