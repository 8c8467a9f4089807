/* What a memory trace says about data: the calls of the allocator, and where modules and stacks lie.
 *
 * An *allocator event* is an entry for a run that has no steps. The run's `event` tells which function it is about and
 * at which point, and its `target` is the probe's place. The entry's number is the run's plus ALLOCATOR_EVENT_BIT.
 *
 * Probes stand around calls of the allocator, and also inside it, since either side may be untraced. So one call may
 * give up to four events, and a reader pairs them by their *frame*: the address of the call's return address. */
#pragma once

#include "binary/x86/sequences.h"

/* Functions are told apart only by what they do. The comments give the arguments that an event logs. */
enum allocator_function {
    ALLOCATOR_NONE,           /* a return, or a jump out of the allocator to other code */
    ALLOCATOR_MALLOC,         /* size */
    ALLOCATOR_CALLOC,         /* count, size */
    ALLOCATOR_MEMALIGN,       /* size */
    ALLOCATOR_POSIX_MEMALIGN, /* size; a MARKER_STORED_POINTER before the return has the block */
    ALLOCATOR_REALLOC,        /* block, size */
    ALLOCATOR_REALLOCARRAY,   /* block, count, size */
    ALLOCATOR_FREE,           /* block */
    ALLOCATOR_MMAP,           /* size, flags */
    ALLOCATOR_MUNMAP,         /* start, size */
    ALLOCATOR_MREMAP,         /* start, new size, old size */
    ALLOCATOR_STRDUP,         /* none: it returns a block that it allocates for its caller */
    ALLOCATOR_WRAPPER,        /* none: it may allocate for its caller, as getline does */
    ALLOCATOR_FORK,           /* none: the child inherits the blocks */
    ALLOCATOR_CATCH,          /* none: an exception has ended the calls below this frame */
    ALLOCATOR_CONTAINER,      /* none: a function of C++'s library that may make a container grow */
    ALLOCATOR_FUNCTIONS,
};

/* Where a probe stands. An event's first value is rsp, less X86_BORROWED_DEPTH. The arguments follow it at the first
 * three points, and rax at the other two. */
enum allocator_point {
    POINT_CALL = 1,  /* before a call of the function */
    POINT_TAIL_CALL, /* before a jump to it */
    POINT_ENTRY,     /* at its first instruction */
    POINT_RETURN,    /* before a `ret` by which it may return */
    POINT_AFTER_CALL,
    ALLOCATOR_POINTS,
};

enum {
    ALLOCATOR_FUNCTION_BITS = 5
};

/* The `event` of a run. */
static inline uint8_t allocator_event(enum allocator_point point, enum allocator_function function)
{
    return (uint8_t)(point << ALLOCATOR_FUNCTION_BITS | function);
}

static inline enum allocator_point point_of_event(uint8_t event)
{
    return event >> ALLOCATOR_FUNCTION_BITS;
}

static inline enum allocator_function function_of_event(uint8_t event)
{
    return event % (1 << ALLOCATOR_FUNCTION_BITS);
}

static inline bool may_allocate(enum allocator_function function)
{
    if (function == ALLOCATOR_CONTAINER)
        return true;
    return function && function <= ALLOCATOR_WRAPPER && function != ALLOCATOR_FREE && function != ALLOCATOR_MUNMAP;
}

/* The frame of an event whose first value is `logged`. */
static inline uint64_t allocator_frame(enum allocator_point point, uint64_t logged)
{
    return logged + X86_BORROWED_DEPTH - (point == POINT_CALL || point == POINT_AFTER_CALL ? sizeof(uint64_t) : 0);
}

/* A sink that asks for them gets *groups* of records of type RECORD_DATA, each within one batch. The first record's
 * `flow` is an allocator event or one of these, its `address` a pointer to a struct memory_module or NULL, and its
 * `size` the number of values. Each further record has one value as its `address`. For an allocator event, the module
 * and `step` give the place that called or jumped to the function. The comments give the values. */
enum data_notice {
    NOTICE_MODULE = ALLOCATOR_POINTS << ALLOCATOR_FUNCTION_BITS, /* its index in the process, and its lowest address */
    NOTICE_FS_BASE,                                              /* the thread's FS base */
    NOTICE_STACK,                                                /* as in MARKER_STACK_RANGE */
    NOTICE_STORED_POINTER,                                       /* as in MARKER_STORED_POINTER */
};
