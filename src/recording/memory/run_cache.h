/* A cache that speeds up decoding. For a pair of runs that have followed one another without a gap, it remembers the
 * second one's steps in a form that is ready to use. When the pair comes again, the decoder need not find the module,
 * check for a gap or merge fetches. The cache is direct-mapped: a new pair replaces the one in its bucket. */
#pragma once

#include "base/vector.h"
#include "recording/memory/memory_format.h"

enum {
    RUN_CACHE_BITS = 16
};

/* A number for the previous run with which every lookup fails. */
#define NO_CACHED_RUN UINT32_MAX

/* A trace_step whose module's address has been added in. The fields `step`, `size`, `type` and `flow` are laid out as
 * in struct trace_record, so that one copy moves them all. */
struct ready_step {
    uint64_t constant; /* the displacement, plus the module's address if that was the base */
    uint32_t step;
    uint16_t size;
    uint8_t type;
    uint8_t flow;
    uint8_t base;
    uint8_t index;
    uint8_t shift;
    uint8_t segment;
};

struct cached_run {
    uint64_t numbers;    /* the key: the previous run's number << 32 | this run's */
    uint32_t first_step; /* an index into the cache's `steps` */
    uint16_t step_count;
    uint16_t merged_fetches; /* fetches that were left out of those steps */
};

/* A zeroed cache is ready for run_cache_use_for. Its contents are valid only for one process with one set of
 * modules. */
struct run_cache {
    struct cached_run *table;
    VECTOR(struct ready_step) steps;
    index_vector used; /* the buckets that hold a pair */
    const void *process;
    size_t module_count;
};

/* Empties the cache, unless it was last used for this process and this number of modules. */
void run_cache_use_for(struct run_cache *cache, const void *process, size_t module_count);
void run_cache_deinit(struct run_cache *cache);

/* A run's steps, and where its module lies in the process. */
struct placed_steps {
    const struct trace_step *steps;
    uint32_t count;
    uint32_t first_number; /* of steps[0], among the recording's steps */
    uint64_t module_start;
};

/* Remembers the steps of run `number` for when it follows run `previous`, whose code ends at `previous_end`. A fetch is
 * merged, and so left out, if it lies in the same aligned block of `merged_line` bytes as the last byte fetched before
 * it. */
void run_cache_add(struct run_cache *cache, uint32_t previous, uint32_t number, struct placed_steps steps,
                   uint64_t previous_end, uint64_t merged_line);

/* Remembers only how many records the pair gives, for a cache that serves no sink. */
void run_cache_add_count(struct run_cache *cache, uint32_t previous, uint32_t number, uint16_t records);

static inline size_t run_cache_bucket(uint32_t previous, uint32_t number)
{
    return (number + 61 * (previous - number)) % (1 << RUN_CACHE_BITS);
}

/* Looks up a pair of runs in a cache's table; NULL if it is not there. */
static inline const struct cached_run *run_cache_find(const struct cached_run *table, uint32_t previous,
                                                      uint32_t number)
{
    const struct cached_run *cached = &table[run_cache_bucket(previous, number)];
    return cached->numbers == ((uint64_t)previous << 32 | number) ? cached : NULL;
}
