/* What a plan says about the runtime, the code that Graft places in an instrumented file for its probes to call.
 * The probes fill this in, and rewrite/emit/runtime.c turns it into the runtime's configuration. */
#pragma once

#include "base/buffer.h"
#include "recording/calls/calls_format.h"

/* What the user asks of a memory trace. */
struct memory_options {
    uint64_t skip;     /* how many instructions to run before tracing starts */
    uint64_t limit;    /* how many instructions to trace; zero for all */
    uint64_t max_size; /* of the trace, in bytes */
    uint64_t packer;   /* the ID and start time of the Graft process that empties the buffers; zero if none does */
    bool has_pages;    /* whether to record physical pages too */
};

/* The plan owns the byte buffers. */
struct plan_runtime {
    enum recording_kind kind; /* zero if the file needs no runtime */
    byte_buffer description;  /* of this file, for the readers of a recording; the runtime copies it there */
    uint64_t key;             /* a hash of the description, by which recorded data refers to it */
    bool will_be_bound;       /* leave room for the paths of a run; see rewrite/emit/binding.h */
    bool is_private;          /* not everyone may read the original, so neither may they its recording */
    bool has_regions;         /* --within is given, whether or not it names a function of this file */

    /* For counts. */
    bool is_exact; /* every edge into a block is counted, atomically */
    uint64_t counter_count;
    uint64_t site_count;      /* of indirect branches whose targets are counted */
    uint64_t target_capacity; /* buckets in the hash table that counts those targets; a power of two */

    /* For calls: a struct prototype_table (runtime/abi/prototypes.h); empty unless values are recorded. */
    byte_buffer prototypes;

    /* For calls. `identities` has a word for each function, or is empty; see recording/calls/identities.h. */
    struct call_options calls;
    address_vector identities;

    /* For memory traces. `runs` and `steps` are empty unless physical pages, `skip` or `limit` need them. */
    struct memory_options memory;
    byte_buffer runs;      /* an array of struct trace_run */
    byte_buffer steps;     /* an array of struct trace_step */
    uint32_t first_number; /* the number that the file's first run has in the trace */
    uint32_t run_count;
};
