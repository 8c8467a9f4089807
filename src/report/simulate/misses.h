/* What the simulated machine says of the accesses that miss: at which levels, and why. Whoever wants to attribute
 * misses to something becomes an *observer* of the machine, and adds them up in `miss_counts`. */
#pragma once

#include "recording/memory/records.h"
#include "report/simulate/shadow.h"

/* The caches and TLBs. The code relies on this order: each level for data directly follows its level for instructions,
 * and the private levels come before LEVEL_LL. */
enum level {
    LEVEL_L1I,
    LEVEL_L1D,
    LEVEL_ITLB,
    LEVEL_DTLB,
    LEVEL_L2,
    LEVEL_STLB, /* the second-level TLB */
    LEVEL_LL,   /* the last-level cache */
    LEVELS,
};

static inline bool is_tlb(enum level level)
{
    return level == LEVEL_ITLB || level == LEVEL_DTLB || level == LEVEL_STLB;
}

/* An access that missed at one level or more. If it missed in two lines, the first one gives the kind. */
struct miss {
    uint32_t step;
    uint16_t record; /* its index in the batch */
    uint8_t levels;  /* a bit for each enum level at which it missed */
    bool is_write;
    uint8_t kinds[LEVELS]; /* enum miss_kind, for each cache in `levels` */
};

/* The misses of one level. Those that are no writes are reads, which include fetches. */
struct level_misses {
    uint64_t all;
    uint64_t writes;
    uint64_t kinds[MISS_KINDS]; /* these mean nothing for a TLB */
};

struct miss_counts {
    struct level_misses levels[LEVELS];
};

static inline void miss_counts_add(struct miss_counts *counts, const struct miss *miss)
{
    for (uint32_t left = miss->levels; left; left &= left - 1) {
        struct level_misses *level = &counts->levels[__builtin_ctz(left)];
        level->all++;
        level->writes += miss->is_write;
        level->kinds[miss->kinds[__builtin_ctz(left)]]++;
    }
}

static inline void miss_counts_merge(struct miss_counts *sum, const struct miss_counts *part)
{
    for (size_t level = 0; level < LEVELS; level++) {
        sum->levels[level].all += part->levels[level].all;
        sum->levels[level].writes += part->levels[level].writes;
        for (size_t kind = 0; kind < MISS_KINDS; kind++)
            sum->levels[level].kinds[kind] += part->levels[level].kinds[kind];
    }
}

/* A batch that has run through the machine. */
struct simulated_batch {
    const struct trace_batch *trace;
    size_t first_counted; /* the records before this one belong to the warm-up, and have no misses here */
    size_t miss_count;
    struct miss misses[BATCH_RECORDS]; /* in the order of their records */
};

struct machine_observer {
    void *context;
    void (*take)(void *context, const struct simulated_batch *batch); /* the batch is valid only during the call */
    bool needs_each_fetch; /* the decoder may not merge fetches; see trace_sink */
    bool reads_recording;  /* `take` looks at modules, so it must run in the thread that decodes, which adds to them */
    bool wants_data;       /* see trace_sink */
};
