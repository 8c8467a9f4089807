/* Huge pages for the program's own arenas: private anonymous mappings of one size, which it makes again and again and
 * then fills, as garbage collectors and pool allocators do.
 *
 * Such mappings are cut, one behind the other, from a reserve that is aligned and advised. A piece is fresh, zeroed
 * memory like any other, and is never handed out twice. So munmap, mremap, mprotect and fork need no hook. */
#include "huge_pages.h"

#include <linux/errno.h>
#include <linux/resource.h>

enum {
    MIN_ARENA_SIZE = 64 << 10,
    MAX_ARENA_SIZE = 2 * HUGE_PAGE_BYTES, /* a larger mapping holds huge pages as it is */
    SMALL_TOTAL = 2 << 20,                /* arenas that add up to less are left alone */
    RESERVE_SIZE = 16 << 20,
};

/* No mapping can grow to this size where it is. */
static const uint64_t NEARLY_ALL_ADDRESSES = (1ULL << 47) - 2ULL * SMALL_PAGE_BYTES;

/* No one waits for the lock: its holder may be the code that a signal has interrupted, or be gone after a fork. */
static bool try_lock(struct heap_state *state)
{
    return !__atomic_exchange_n(&state->arena_lock, 1, __ATOMIC_ACQUIRE);
}

static void unlock(struct heap_state *state)
{
    __atomic_store_n(&state->arena_lock, 0, __ATOMIC_RELEASE);
}

static void unmap_reserve(struct heap_state *state)
{
    if (state->reserve < state->reserve_end)
        SYSTEM_CALL(__NR_munmap, state->reserve, state->reserve_end - state->reserve);
    state->reserve = state->reserve_end = 0;
}

void release_reserve(struct heap_state *state)
{
    if (!try_lock(state))
        return;
    unmap_reserve(state);
    unlock(state);
}

static void advise_mapping(struct heap_state *state, uint64_t start, uint64_t size)
{
    __atomic_store_n(&state->has_advised_mappings, true, __ATOMIC_RELAXED);
    SYSTEM_CALL(__NR_madvise, start, size, MADV_HUGEPAGE);
}

static bool renew_reserve(struct heap_state *state)
{
    unmap_reserve(state);
    int64_t area = has_memory_limit() ? -1
                                      : SYSTEM_CALL(__NR_mmap, NULL, RESERVE_SIZE + HUGE_PAGE_BYTES,
                                                    PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area < 0)
        return false;
    state->reserve = align_up((uint64_t)area, HUGE_PAGE_BYTES);
    state->reserve_end = (uint64_t)area + RESERVE_SIZE + HUGE_PAGE_BYTES;
    SYSTEM_CALL(__NR_munmap, area, state->reserve - (uint64_t)area);
    advise_mapping(state, state->reserve, state->reserve_end - state->reserve);
    return true;
}

/* Returns zero if there is no room. A piece is aligned to the largest power of two in its size, up to a huge page, so
 * a program that wants such an alignment has nothing to trim. */
static uint64_t cut_arena(struct heap_state *state, uint64_t size)
{
    uint64_t alignment = min_u64(size & -size, HUGE_PAGE_BYTES);
    if (align_up(state->reserve, alignment) + size > state->reserve_end && !renew_reserve(state))
        return 0;
    uint64_t start = align_up(state->reserve, alignment);
    if (start > state->reserve)
        SYSTEM_CALL(__NR_munmap, state->reserve, start - state->reserve);
    state->reserve = start + size;
    return start;
}

static uint64_t count_page_faults(void)
{
    struct rusage usage = {0};
    SYSTEM_CALL(__NR_getrusage, RUSAGE_SELF, &usage);
    return (uint64_t)usage.ru_minflt;
}

/* A program that fills its arenas takes a fault for each of their pages. One that maps stacks or sparse tables takes
 * far fewer. mincore would tell for certain, but sandboxes for services forbid it. */
static void judge_density(struct arena_kind *kind)
{
    if (kind->is_dense || (kind->total && kind->total < SMALL_TOTAL))
        return;
    uint64_t faults = count_page_faults();
    kind->is_dense = kind->total && 4 * (faults - kind->faults) * SMALL_PAGE_BYTES >= 3 * kind->total;
    kind->total = kind->is_dense ? kind->total : 0;
    kind->faults = faults;
}

/* The kind with this size. A new one takes the place of the kind that has mapped the least. */
static struct arena_kind *kind_of(struct heap_state *state, uint64_t size)
{
    struct arena_kind *least = state->kinds;
    for (struct arena_kind *kind = state->kinds; kind < state->kinds + ARENA_KINDS; kind++) {
        if (kind->size == size)
            return kind;
        least = kind->total < least->total ? kind : least;
    }
    *least = (struct arena_kind){.size = size};
    return least;
}

static void *map_as_asked(const struct heap_state *state, void *address, size_t size, int protection, int flags,
                          int descriptor, int64_t offset)
{
    void *(*map)(void *, size_t, int, int, int, int64_t) = state->real[HOOK_MMAP];
    return map(address, size, protection, flags, descriptor, offset);
}

static void *map_plainly(const struct heap_state *state, size_t size)
{
    return map_as_asked(state, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* Mappings of a size get small pages until the program has been seen to fill them. The caller holds the lock. */
static void *map_arena(struct heap_state *state, uint64_t size)
{
    struct arena_kind *kind = kind_of(state, size);
    judge_density(kind);
    kind->total += size;
    uint64_t start = kind->is_dense ? cut_arena(state, size) : 0;
    return start ? (void *)start : map_plainly(state, size);
}

/* Touching the first page keeps the mapping's start in small pages, in case the program uses no more than that. The
 * page table is enough for that, so the page itself is dropped again, and is missing as in any new mapping. */
static void *map_large(struct heap_state *state, size_t size)
{
    uint8_t *start = map_plainly(state, size);
    if ((int64_t)start == -1)
        return start;
    *(volatile uint8_t *)start = 0;
    SYSTEM_CALL(__NR_madvise, start, SMALL_PAGE_BYTES, MADV_DONTNEED);
    advise_mapping(state, (uint64_t)start, size);
    return start;
}

/* Whether the pages on both sides of the address belong to one mapping. This mremap always fails, and says why. */
static bool is_inside_mapping(uint64_t address)
{
    return SYSTEM_CALL(__NR_mremap, address - SMALL_PAGE_BYTES, 2 * SMALL_PAGE_BYTES, NEARLY_ALL_ADDRESSES, 0) !=
           -EFAULT;
}

/* A bit for each end of the range at which a mapping goes on. */
static uint32_t joined_ends(uint64_t start, uint64_t size)
{
    return (uint32_t)is_inside_mapping(start) | (uint32_t)is_inside_mapping(start + size) << 1;
}

/* Programs zero a part of a mapping by mapping over it. The kernel joins the new part to the rest only if both or
 * neither are advised, and mremap cannot grow what is not joined. So a part that did not join is advised. If that does
 * not help, the rest is of another kind, and mapping once more takes the advice back. */
static void *map_over(struct heap_state *state, void *address, size_t size, int flags)
{
    const uint64_t start = (uint64_t)address;
    const uint64_t rounded = align_up(size, SMALL_PAGE_BYTES);
    const uint32_t ends = joined_ends(start, rounded);
    void *result = map_as_asked(state, address, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (result != address || !ends || !(ends & ~joined_ends(start, rounded)))
        return result;
    advise_mapping(state, start, rounded);
    return ends & ~joined_ends(start, rounded)
               ? map_as_asked(state, address, size, PROT_READ | PROT_WRITE, flags, -1, 0)
               : result;
}

void *hook_mmap(void *address, size_t size, int protection, int flags, int descriptor, int64_t offset)
{
    struct heap_state *state = heap_state();
    bool is_private_memory = protection == (PROT_READ | PROT_WRITE) && !offset &&
                             (flags & ~MAP_FIXED) == (MAP_PRIVATE | MAP_ANONYMOUS) && !is_switched_off(state);
    if (is_private_memory && (flags & MAP_FIXED) && __atomic_load_n(&state->has_advised_mappings, __ATOMIC_RELAXED))
        return map_over(state, address, size, flags);
    bool is_plain = is_private_memory && !address && !(flags & MAP_FIXED) && size >= MIN_ARENA_SIZE;
    if (is_plain && size > MAX_ARENA_SIZE)
        return map_large(state, size);
    if (!is_plain || !try_lock(state))
        return map_as_asked(state, address, size, protection, flags, descriptor, offset);
    void *start = map_arena(state, align_up(size, SMALL_PAGE_BYTES));
    unlock(state);
    return start;
}
