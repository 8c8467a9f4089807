/* The machine that `graft simulate` runs a memory trace through: cores with private caches and TLBs, and a shared
 * last-level cache. Threads are given cores in turn, as they first appear. A store removes its line from the other
 * cores.
 *
 * An access counts once at each level that it reaches, even if it spans two lines, and misses if either line does.
 * Stores allocate. No level includes or excludes another, and nothing is written back.
 *
 * A machine is for one thread at a time. */
#pragma once

#include "report/simulate/cache.h"
#include "report/simulate/misses.h"

struct machine_options {
    struct cache_shape shapes[LEVELS]; /* L2 and STLB may be absent */
    uint64_t cores;
    enum policy policy;
    uint64_t warm_up;          /* how many instructions fill the caches before counting starts */
    bool prefetches_next_line; /* an L1D miss also brings in the next line, if that is in the same page */
    bool is_physical;          /* caches see physical addresses; TLBs always see virtual ones */
};

extern const struct machine_options default_machine;

/* The misses of one of the recording's steps: an instruction's fetch, or one of its accesses. */
struct step_misses {
    uint32_t step;
    struct miss_counts counts;
};

struct machine_counts {
    uint64_t accesses[LEVELS];
    struct miss_counts misses;
    uint64_t invalidations;     /* how often a store took a line away from another core */
    uint64_t prefetches;        /* those that brought a line in */
    uint64_t gaps;              /* stretches of untraced code, and instructions whose accesses are not known */
    uint64_t pages;             /* records that give a page's physical address */
    uint64_t unavailable_pages; /* those of them for which it could not be found */
};

struct core {
    struct cache caches[LEVEL_LL];
};

/* A virtual page's number, and its physical address. */
struct translation {
    uint64_t page_plus_one;
    uint64_t physical;
};

enum {
    RECENT_TRANSLATIONS = 4096
};

struct machine {
    struct machine_options options;
    VECTOR(struct core) cores; /* those in use */
    struct cache last_level;
    struct map core_numbers; /* by a thread's number: an index into `cores`, plus one */
    uint64_t shortest_line;  /* the smallest line size of any level */
    uint64_t now;            /* the clock by which caches rank their entries */
    uint64_t warm_up_left;
    struct map page_frames;                         /* by a virtual page's number: its physical address */
    struct translation recent[RECENT_TRANSLATIONS]; /* a direct-mapped cache of `page_frames` */
    struct machine_counts counts;
    VECTOR(struct step_misses) steps; /* only the steps that have missed */
    index_vector step_places;         /* by the recording's step: an index into `steps`, plus one */
    struct simulated_batch batch;     /* the one that is being simulated */
    VECTOR(struct machine_observer) observers;
};

struct machine *machine_create(const struct machine_options *options);
void machine_destroy(struct machine *machine);

/* Has the observer called after each batch. It must be added before machine_sink is called. */
void machine_observe(struct machine *machine, struct machine_observer observer);

/* Returns the sink that runs records through the machine. The results are in its `counts` and `steps`. */
struct trace_sink machine_sink(struct machine *machine);

/* Returns high bits to XOR into a process's virtual addresses. They set those apart from other processes' addresses,
 * and from physical ones. */
static inline uint64_t address_space_of(const struct memory_thread *thread)
{
    return (uint64_t)(thread->process->number % INT16_MAX + 1) << 48;
}
