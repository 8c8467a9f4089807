/* Cores with private caches and TLBs, and a shared last level. Threads take cores in turn as they appear.
 *
 * An access counts once at each level that it reaches, even across two lines, and misses if either line does. Stores
 * allocate. No level includes or excludes another, and nothing is written back. */
#pragma once

#include "recording/memory/records.h"
#include "report/simulate/cache.h"

/* Each pair has the side for instructions first. */
enum level {
    LEVEL_L1I,
    LEVEL_L1D,
    LEVEL_ITLB,
    LEVEL_DTLB,
    LEVEL_L2,
    LEVEL_STLB,
    LEVEL_LL,
    LEVELS,
};

struct machine_options {
    struct cache_shape shapes[LEVELS]; /* L2 and STLB may be absent */
    uint64_t cores;
    enum policy policy;
    uint64_t warm_up; /* instructions */
    bool prefetches_next_line;
    bool is_physical;
};

extern const struct machine_options default_machine;

struct step_misses {
    uint32_t step;
    uint64_t misses[LEVELS];
};

struct machine_counts {
    uint64_t accesses[LEVELS];
    uint64_t misses[LEVELS];
    uint64_t invalidations;
    uint64_t prefetches; /* that brought a line in */
    uint64_t gaps;       /* in code, and in an instruction's accesses */
    uint64_t pages;
    uint64_t unavailable_pages;
};

struct core {
    struct cache caches[LEVEL_LL];
};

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
    struct map core_numbers; /* plus one, by thread */
    uint64_t shortest_line;  /* of all levels */
    uint64_t now;
    uint64_t warm_up_left;
    struct map frames; /* physical addresses, by page */
    struct translation recent[RECENT_TRANSLATIONS];
    struct machine_counts counts;
    VECTOR(struct step_misses) steps;
    index_vector step_places; /* plus one, by step */
};

struct machine *machine_create(const struct machine_options *options);
void machine_destroy(struct machine *machine);

struct trace_sink machine_sink(struct machine *machine);

/* Sets a process's virtual addresses apart from the others', and from physical ones. */
static inline uint64_t address_space_of(const struct memory_thread *thread)
{
    return (uint64_t)(thread->process->number % INT16_MAX + 1) << 48;
}
