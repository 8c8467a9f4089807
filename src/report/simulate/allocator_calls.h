/* Pairs one thread's allocator events (recording/memory/data_format.h) into calls. Only the outermost call counts: not
 * the malloc within a `new`, nor the mmap within that. */
#pragma once

#include "recording/memory/data_format.h"
#include "recording/memory/records.h"

/* A call of an allocator function. */
struct allocator_call {
    enum allocator_function function; /* ALLOCATOR_NONE if there is no such call */
    uint64_t frame;
    uint64_t arguments[3];
    struct memory_module *module; /* with `place`, its site; NULL if that is not known */
    uint32_t place;
    bool will_end; /* its return is sure to be logged, so that any deeper call lies within it */
};

/* A zeroed value is that of a thread with no call under way. */
struct allocator_calls {
    struct allocator_call open;
    struct allocator_call wrapper; /* a function that allocates for its caller, and so lends its site to `open` */
    bool has_wrapper_allocated;
};

enum call_progress {
    CALL_UNCHANGED,
    CALL_BEGINS,
    CALL_ENDS,
};

/* Takes the group of records of one event. If a call begins or ends with it, that is put in `call`; and if it ends, its
 * result is put in `result`. A call may begin and never end. A strdup has no beginning, and is given only if the malloc
 * within it was not seen. */
enum call_progress allocator_calls_take(struct allocator_calls *calls, const struct trace_record *group,
                                        struct allocator_call *call, uint64_t *result);

static inline bool is_inside_allocator(const struct allocator_calls *calls)
{
    return calls->open.function && calls->open.will_end && calls->open.function != ALLOCATOR_FORK;
}
