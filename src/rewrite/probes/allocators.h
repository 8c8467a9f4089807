/* The probes that log a memory trace's allocator events; see recording/memory/data_format.h. The allocator's functions
 * are known by their names. */
#pragma once

#include "rewrite/probes/memory.h"
#include "symbolize/source.h"

/* What is known of the allocator in one file. Once it is made, any number of threads may read it. */
struct allocators {
    const struct program *program;
    struct map defined;      /* by a function's address: the enum allocator_function that it is */
    struct map returning;    /* by a function's address: the allocator function that may end at its `ret` */
    struct map tail_callers; /* by a function's address: the allocator function whose result it may pass on */
    bool has_hidden_callers; /* one of the tail callers may be called through a pointer */
};

/* If `sources` is NULL, this looks for the debug file itself. With `is_alone`, the allocator may lie in a file that is
 * not traced. The results of tail calls must then be caught further out, which takes more probes. */
struct allocators *allocators_create(const struct program *program, const struct source_map *sources, bool is_alone);
void allocators_destroy(struct allocators *allocators);

/* Adds the probe at the entry of an allocator function. Call it before any other probe is added, so that it will stand
 * behind the check of the buffer and before the first run. */
void add_allocator_entry_probe(const struct graph *graph, struct plan_function *function,
                               const struct allocators *allocators, struct memory_tracing *tracing);

/* Adds the probes at calls and returns. Call it after all other probes have been added. */
void add_allocator_probes(const struct graph *graph, struct plan_function *function,
                          const struct allocators *allocators, struct memory_tracing *tracing);
