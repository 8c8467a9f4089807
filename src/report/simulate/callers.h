/* Adds up misses by chain of callers. It follows each thread's calls and returns on a stack of frames.
 *
 * A frame is known by its *slot*, the address of its return address. A call or a return ends every frame whose slot is
 * not above its own, so frames that were left without a return do not pile up. Control that arrives in another function
 * in any other way is judged by where it lands:
 *
 *   in the middle of a function that has a frame     it is back there: longjmp, an exception, the end of a gap
 *   after a jump                                     a tail call; the frame of the jumping function stays
 *   after a gap, a signal or a return                a function that untraced code called, whose slot is not known
 *
 * Recursion is folded: a call that a chain already has leads back to that place in the chain. */
#pragma once

#include "recording/memory/step_place.h"
#include "report/simulate/misses.h"

/* A function, and the chain that called it. Chain zero is the empty one. */
struct chain {
    uint32_t caller;   /* an index into `chains` */
    uint32_t function; /* an index into `functions` */
};

/* The misses of a chain's innermost function, when one instruction called it. */
struct chain_misses {
    uint32_t chain;
    uint32_t call_step; /* the fetch of that instruction; NO_INDEX if it is not known */
    struct miss_counts counts;
};

struct caller_tracker {
    const struct memory_recording *recording;
    VECTOR(struct step_place) functions; /* a place in each; the first item is unused */
    struct map function_numbers;         /* by a function's code_key: an index into `functions` */
    index_vector step_functions; /* by step: that index times two, plus one at an entry; zero if not looked up */
    VECTOR(struct chain) chains;
    struct map callees; /* by a chain and a function: the chain that the call leads to */
    VECTOR(struct chain_misses) misses;
    struct map miss_numbers;            /* by a chain and a call step: an index into `misses`, plus one */
    VECTOR(struct caller_stack) stacks; /* by the thread's number */
};

struct caller_tracker *caller_tracker_create(const struct memory_recording *recording);
void caller_tracker_destroy(struct caller_tracker *tracker);
struct machine_observer caller_tracker_observer(struct caller_tracker *tracker);
