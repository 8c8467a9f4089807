/* The start-up code that --huge-pages and --huge-heap add to an optimized file. It runs once, before the file's own
 * entry point or initializer (start.S). Whatever fails, the program goes on with the pages that it has.
 *
 * The prefault pass has a way in of its own, which the loader calls before it relocates the file (prefault.c).
 *
 * --huge-pages moves the hot code to huge pages (code.c).
 *
 * --huge-heap points some of the file's GOT slots at hooks (bind.c, hooks.S), which then call the real functions. The
 * kernel gives huge pages only to mappings that were advised, and that cover a whole aligned huge page. So the hooks
 * make malloc's heap grow in large steps and advise each step (heap.c), and cut the program's own arenas out of larger
 * advised mappings (arenas.c). Neither begins before the process has shown that it uses megabytes. */
#pragma once

#include "runtime/abi/huge_pages.h"

/* Offsets in struct heap_state. */
#define HEAP_BREAK_VARIABLE (8 * HOOK_COUNT)
#define HEAP_SEEN_BREAK 4096

/* An allocation of this size takes the slow path, so that its memory is advised before the program touches it. */
#define LARGE_ALLOCATION (1 << 20)

#ifndef __ASSEMBLER__
#include "../system.h"
#include "base/numbers.h"

#include <linux/mman.h>

#pragma GCC visibility push(hidden)

extern const struct huge_pages_config graft_config;

enum {
    SMALL_PAGE_BYTES = 4096,
    ARENA_KINDS = 8,
};

/* What is known of the anonymous mappings of one size. */
struct arena_kind {
    uint64_t size;
    uint64_t total;  /* bytes that were mapped since `faults` was noted */
    uint64_t faults; /* how many page faults the process had had by then */
    bool is_dense;   /* the program fills them */
};

struct heap_state {
    /* The first page is read-only once the hooks are in place, as a GOT is under RELRO. */
    void *real[HOOK_COUNT];
    const uint64_t *break_variable; /* glibc's __curbrk */
    int (*mallopt)(int parameter, int value);
    int (*malloc_trim)(size_t pad);
    uint32_t gives_malloc_blocks; /* a bit for each hook whose results are known to come straight from malloc */

    _Alignas(SMALL_PAGE_BYTES) uint64_t seen_break; /* the end of the heap when a hook last looked */
    uint64_t heap_start;
    uint64_t growth_step; /* that malloc has been told to use; zero while the heap is small */
    bool is_off;
    bool has_advised_mappings; /* that the program made with mmap */
    uint8_t arena_lock;        /* protects `reserve`, `reserve_end` and `kinds` */
    uint64_t reserve;          /* the advised memory that arenas are cut from */
    uint64_t reserve_end;
    struct arena_kind kinds[ARENA_KINDS];
};

_Static_assert(sizeof(struct heap_state) == HUGE_HEAP_MEMORY_SIZE &&
                   offsetof(struct heap_state, break_variable) == (size_t)HEAP_BREAK_VARIABLE &&
                   offsetof(struct heap_state, seen_break) == HEAP_SEEN_BREAK,
               "the assembler knows the layout");

/* The address that lies at this distance from the configuration. */
static inline uint64_t configured_address(int64_t distance)
{
    uint64_t config = (uint64_t)&graft_config;
    __asm__("" : "+r"(config)); /* so that the compiler does not take the result for a part of the configuration */
    return config + (uint64_t)distance;
}

static inline struct heap_state *heap_state(void)
{
    return (struct heap_state *)configured_address(graft_config.memory);
}

static inline bool is_switched_off(const struct heap_state *state)
{
    return __atomic_load_n(&state->is_off, __ATOMIC_RELAXED);
}

/* Whether the process has no sandbox and has not turned huge pages off. This makes only the system calls that the
 * loader has made too, so it must be asked before any other is made. */
bool process_allows_huge_pages(void);

/* Whether transparent huge pages are given at least to memory that asks for them. */
bool system_has_huge_pages(void);

/* Replaces aligned memory by an anonymous copy on huge pages. One mremap puts that in place, so other threads may be
 * reading there. If anything fails, the memory stays as it was. */
void replace_by_huge_copy(uint64_t start, uint64_t size, int32_t protection);

/* Faults the RELRO segment in, applies the packed relocations, and returns the file's load bias. */
uint64_t prefault_relro(void);

/* start.S calls these two. Each does nothing unless it is configured. */
void move_code_to_huge_pages(void);
void install_heap_hooks(void);

/* Whether the process has a limit on its address space or its data, which the hooks' spare memory would count against.
 */
bool has_memory_limit(void);

/* Unmaps what is left of the reserve for arenas. */
void release_reserve(struct heap_state *state);

/* The slow path of the allocating hooks. `first` and `second` are the real function's arguments. */
void *allocate_slowly(uint64_t first, uint64_t second, uint32_t hook);

/* Is called before the real function of a watching hook, with the arguments that are passed in registers. */
void watch_call(uint32_t hook, const uint64_t *arguments);

void *hook_mmap(void *address, size_t size, int protection, int flags, int descriptor, int64_t offset);

#pragma GCC visibility pop
#endif
