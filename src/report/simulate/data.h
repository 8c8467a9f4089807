/* The *data tracker* observes a simulated machine, and counts each access and miss for the owner of its address. It
 * learns from the trace's RECORD_DATA records where blocks, stacks and modules lie.
 *
 * It reads only those parts of the recording that decoding never changes, so it may run beside the decoder. */
#pragma once

#include "report/simulate/address_space.h"
#include "report/simulate/allocator_calls.h"
#include "report/simulate/container_calls.h"

/* What lies at an address. */
struct data_place {
    struct data_owner *owner;
    uint64_t offset; /* in the variable, the block or the stack */
};

/* Either function may be NULL. */
struct data_listener {
    void *context;
    /* For each store behind the warm-up. */
    void (*on_store)(void *context, const struct memory_thread *thread, const struct trace_record *record,
                     struct data_place place);
    /* For each new block or stack. */
    void (*on_allocation)(void *context, const struct memory_thread *thread, uint64_t start, uint64_t size);
};

struct tracked_process {
    struct address_space space;
    size_t module_count;           /* how many of its modules have been placed */
    struct memory_module *program; /* the one that has thread-local variables, or NULL */
    uint32_t thread_count;
};

struct tracked_thread {
    struct turn turn;
    struct tracked_process *process;
    struct allocator_calls calls;
    container_call_vector container_calls;
    struct extent resized;   /* the block that the realloc or mremap under way has taken */
    uint64_t stored_pointer; /* by the posix_memalign that is under way */
    uint64_t fs_base;
    bool has_stack;
};

/* The blocks that a process had when it forked, until the child shows up. */
struct inheritance {
    const struct tracked_thread *parent;
    uint64_t frame; /* of the call of fork */
    uint32_t child; /* its ID; zero until the call has returned */
    extent_vector extents;
};

struct data_tracker {
    struct data_listener listener;
    struct data_owners owners;
    struct map processes; /* by a process's number: the address of its tracked_process */
    struct map threads;   /* likewise */
    VECTOR(struct inheritance) inheritances;
    VECTOR(const struct range *) guesses; /* by the recording's step: the range that it last used */
};

struct data_tracker *data_tracker_create(void);
void data_tracker_destroy(struct data_tracker *tracker);

struct machine_observer data_tracker_observer(struct data_tracker *tracker);

/* Call this once the trace has ended, before the owners' counts are read. A second call does nothing. */
void data_tracker_finish(struct data_tracker *tracker);
