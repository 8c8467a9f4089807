/* A module's writable state. The runtime has no data section; Graft gives it zeroed memory instead, whose layout
 * abi/config.h describes. Every module has its own, and all threads of the process share it. */
#pragma once

#include "filters.h"
#include "recording/format.h"
#include "runtime/abi/config.h"

#pragma GCC visibility push(hidden)

/* Makes a system call, and leaves its breadcrumb in the tally while it lasts. If a known seccomp filter would kill for
 * the call, it is left out and gives -ENOSYS. Every SYSTEM_CALL of a recording runtime goes through this; tally.c
 * defines it. */
int64_t watched_system_call(int64_t number, int64_t a, int64_t b, int64_t c, int64_t d, int64_t e, int64_t f);

#define SYSTEM_CALL_FUNCTION watched_system_call
#include "system.h"

extern const struct runtime_config graft_config;

/* The page that gates test. A gate is the check that stands wherever control comes from original code into a copy,
 * and wherever a fork may return. The page is MADV_WIPEONFORK, so a forked child finds the gate closed and the locks
 * free, and starts recording for itself. */
struct gate_page {
    uint8_t is_open;            /* start_recording has run in this process */
    uint8_t lock;               /* protects struct runtime_state */
    uint8_t mapping_lock;       /* for map_memory */
    uint32_t first_function;    /* the number that call events give to this module's first function */
    struct thread **threads;    /* the hub's hash table; while it is NULL, every helper takes the slow path */
    uint32_t module_count;      /* how many modules the process had once this one had joined */
    uint16_t unseen_breadcrumb; /* takes the breadcrumbs of system calls while there is no tally */
    bool has_failed_stream;     /* some slow paths may only have to count a loss */
    uint16_t *breadcrumb;       /* this module's breadcrumb in the tally, or NULL */
    /* One lock for each private stack, in another cache line than what the fast paths read. */
    _Alignas(GATE_STACK_LOCKS) uint8_t stack_locks[PRIVATE_STACK_COUNT];
};

/* Whether the probes for memory have been replaced by harmless instructions; see memory/retire.c. The probes of
 * other kinds are always active. */
enum probe_state {
    PROBES_ACTIVE,
    PROBES_RETIRED,
    PROBES_STUCK, /* they could not be retired */
};

/* Causes of a loss that no errno stands for. */
enum {
    FAILURE_GS_YIELDED = -10000, /* the program uses GS, and the probes have been retired */
    FAILURE_GS_KEPT,             /* the program uses GS, and the probes could not be retired */
};

/* The state that a forked child inherits. Only the thread that holds the module's lock changes it. */
struct runtime_state {
    struct runtime_control control;
    struct tally *tally;           /* NULL until it is mapped */
    const struct filters *filters; /* the process's seccomp filters, or NULL */
    uint64_t host;                 /* tells apart the machines, boots and containers that share a folder */
    enum probe_state probes;
    bool has_base_instructions; /* the kernel allows rdfsbase and its kin */
    bool is_private;            /* others may not read this module's file, or the program's */
    struct text folder;         /* the recording's, as an absolute path */
    /* Scratch space, which is too large for a stack. */
    struct text path;
    struct text other_path;
    char buffer[2048];
};

_Static_assert(sizeof(struct runtime_state) <= RUNTIME_TALLY_OFFSET - RUNTIME_PRIVATE_OFFSET, "the state must fit");

_Static_assert(offsetof(struct gate_page, stack_locks) == GATE_STACK_LOCKS &&
                   offsetof(struct gate_page, unseen_breadcrumb) == GATE_UNSEEN_BREADCRUMB &&
                   offsetof(struct gate_page, has_failed_stream) == GATE_HAS_FAILED_STREAM &&
                   offsetof(struct gate_page, breadcrumb) == GATE_BREADCRUMB && STAGE_OFF == CONTROL_STAGE_OFF &&
                   offsetof(struct runtime_state, tally) == STATE_TALLY &&
                   offsetof(struct runtime_state, filters) == STATE_FILTERS &&
                   offsetof(struct filters, forbids_slow_path) == FILTERS_FORBID_SLOW_PATH &&
                   offsetof(struct tally, breadcrumbs_taken) == TALLY_BREADCRUMBS_TAKEN &&
                   offsetof(struct tally, breadcrumbs) == TALLY_FIRST_BREADCRUMB &&
                   TALLY_BREADCRUMBS == TALLY_BREADCRUMB_COUNT,
               "the assembler knows these");

/* The address that lies `distance` bytes from the configuration. The empty asm hides the pointer's origin, or the
 * compiler would assume that the result points into graft_config. */
static inline void *config_place(int64_t distance)
{
    char *place = (char *)&graft_config;
    __asm__("" : "+r"(place));
    return place + distance;
}

static inline struct gate_page *module_gate(void)
{
    return config_place(graft_config.memory);
}

static inline struct runtime_state *module_state(void)
{
    return config_place(graft_config.memory + RUNTIME_PRIVATE_OFFSET);
}

/* Takes a spin lock. Only for slow paths, where signals are blocked: a handler would wait for its own thread. */
static inline void take_lock(uint8_t *lock)
{
    while (__atomic_test_and_set(lock, __ATOMIC_ACQUIRE))
        SYSTEM_CALL(__NR_sched_yield);
}

static inline void release_lock(uint8_t *lock)
{
    __atomic_clear(lock, __ATOMIC_RELEASE);
}

#pragma GCC visibility pop
