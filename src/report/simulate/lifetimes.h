/* Works out which threads of a process may run at the same time, from what they do and never from when they did it.
 *
 * A *phase* starts when a process's main thread creates a thread while it has no other, and ends when it has joined as
 * many threads as it created. All threads of one phase count as concurrent, even if the scheduler ran them one after
 * another. Between phases the main thread is alone. The threads of a process start in the order of their phases, so the
 * number of threads that each phase created tells which they are.
 *
 * Where threads come from calls that the trace does not show, a whole process is one phase. */
#pragma once

#include "recording/memory/records.h"

enum {
    PHASE_ALONE = 0,
    PHASE_ANY = 1, /* the first phase, and the only one where they cannot be told apart */
};

/* What a step means for lifetimes. */
enum step_role {
    ROLE_UNKNOWN, /* it has not been looked up */
    ROLE_NONE,
    ROLE_ACCESS,
    ROLE_RETURN_ADDRESS, /* the store of a call, or the load of a return */
    ROLE_CREATE,
    ROLE_JOIN,
};

struct lifetime {
    uint64_t order; /* as in struct memory_thread */
    const struct memory_process *process;
    uint32_t id;
    bool is_main;
    uint64_t stack_top; /* the highest place of a return address on its first stack; zero if none was seen */
    uint32_t phase;     /* of a main thread, the present one; of another, its own, after lifetimes_conclude */

    /* These are for a main thread. */
    index_vector created; /* for each thread that it created, the phase */
    uint32_t unjoined;
    bool has_unseen_threads;
};

/* To start, set `recording` in a zeroed one. */
struct lifetimes {
    const struct memory_recording *recording;
    VECTOR(uint8_t) roles;           /* by step: enum step_role */
    VECTOR(struct lifetime) threads; /* by the thread's number; `process` is NULL for one that has not appeared */
};

/* Prepares for a batch of this thread. The pointer is valid until the next call. */
struct lifetime *lifetimes_enter(struct lifetimes *lifetimes, const struct memory_thread *thread);

/* Takes a fetch, load or store whose role is neither ROLE_NONE nor ROLE_ACCESS so far. Returns its role. */
enum step_role lifetimes_take(struct lifetimes *lifetimes, struct lifetime *thread, const struct trace_record *record);

/* Gives each thread its phase, once the trace has ended. */
void lifetimes_conclude(struct lifetimes *lifetimes);
void lifetimes_deinit(struct lifetimes *lifetimes);

/* The final phase of an access that the thread made when its `phase` was `phase_then`. */
uint32_t phase_of_access(const struct lifetime *thread, uint32_t phase_then);

/* Whether the address is in a stack, or in the thread-local storage above it, that one thread took over from the
 * other. */
bool is_in_reused_stack(const struct lifetime *a, const struct lifetime *b, uint64_t address);
