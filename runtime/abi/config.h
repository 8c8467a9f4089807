/* The interface between Graft and the runtime that it places in a file: the configuration, the layout of the
 * runtime's memory, and the values that probes pass. Both sides come from the same build, so this may change freely.
 * The assembler reads it too. */
#pragma once

/* Offsets in struct runtime_config. */
#define CONFIG_MODULE 0
#define CONFIG_MODULE_SIZE 8
#define CONFIG_TARGETS 16
#define CONFIG_TARGET_MASK 24
#define CONFIG_LANDINGS 32
#define CONFIG_LANDING_MASK 40
#define CONFIG_IS_EXACT 48
#define CONFIG_USUAL_TARGETS 56
#define CONFIG_MEMORY 64
#define CONFIG_FUNCTION_COUNT 112
#define CONFIG_COPIES 200
#define CONFIG_COPIES_SIZE 208
#define CONFIG_PROTOTYPES 232
#define CONFIG_SIZE 272

/* The hash of the table of landings; see landing_home. */
#define LANDING_HASH_FACTOR 0x61c88647
#define LANDING_HASH_SHIFT 9

/* After this many hits of a target, the runtime considers making it its site's usual one. A power of two. */
#define TARGET_REVIEW_INTERVAL 256

/* The runtime's writable memory, in this order:
 *
 *     0                            struct gate_page, a page that a fork wipes; gates test its first byte
 *     RUNTIME_PRIVATE_OFFSET       struct runtime_state, which opens with struct runtime_control
 *     RUNTIME_TALLY_OFFSET         where the tally is mapped
 *     RUNTIME_STACKS_OFFSET        the private stacks of slow paths
 *     RUNTIME_FILTERS_OFFSET       the seccomp filters, for counts; other kinds keep them in the hub
 *     RUNTIME_COUNTER_FILE_OFFSET  where the counter file is mapped; or, for memory, the sink (memory/memory.h)
 *
 * The GATE_* values are offsets in struct gate_page. */
#define GATE_FIRST_FUNCTION 4
#define GATE_THREADS 8
#define GATE_MODULE_COUNT 16
#define GATE_UNSEEN_BREADCRUMB 20
#define GATE_HAS_FAILED_STREAM 22
#define GATE_BREADCRUMB 24
#define GATE_STACK_LOCKS 128
#define RUNTIME_PRIVATE_OFFSET 4096
#define RUNTIME_TALLY_OFFSET 20480
#define RUNTIME_STACKS_OFFSET 24576
#define PRIVATE_STACK_COUNT 16
#define PRIVATE_STACK_SIZE 16384
#define RUNTIME_FILTERS_OFFSET (RUNTIME_STACKS_OFFSET + PRIVATE_STACK_COUNT * PRIVATE_STACK_SIZE)
#define RUNTIME_FILTERS_SIZE (132 << 10)
#define RUNTIME_COUNTER_FILE_OFFSET (RUNTIME_FILTERS_OFFSET + RUNTIME_FILTERS_SIZE)
#define RUNTIME_SINK_OFFSET RUNTIME_COUNTER_FILE_OFFSET
#define RUNTIME_SINK_SIZE (768 << 10)

/* More of what the assembler must know of the runtime's structures; state.h checks it. */
#define CONTROL_STAGE_OFF 2
#define CONTROL_HUB 8
#define CONTROL_ATTACHER 16
#define STATE_TALLY 24
#define STATE_FILTERS 32
#define FILTERS_FORBID_SLOW_PATH 1
#define TALLY_BREADCRUMBS_TAKEN 32
#define TALLY_FIRST_BREADCRUMB 40
#define TALLY_BREADCRUMB_COUNT 2028

/* These describe struct private_stack_top. */
#define PRIVATE_STACK_MAGIC 0x4b54535446415247
#define PRIVATE_STACK_TOP_SIZE 24

/* The word that a probe for calls passes holds its function's number in the module, the event's kind from
 * PROBE_KIND_SHIFT up, and these flags. Either flag forces the slow path. */
#define PROBE_KIND_SHIFT 21
#define PROBE_KIND_UNWATCHED 3 /* three of enum event_kind, for the assembler */
#define PROBE_KIND_EXIT 4
#define PROBE_KIND_TAIL_CALL 5
#define PROBE_CHECKS_THREAD (1 << 24) /* another thread may be running here, as after vfork */
#define PROBE_TAKES_STACK (1 << 25)   /* record the native stack with the event */

/* Why a probe for memory calls its helper. */
#define SLOW_PATH_AT_ENTRY 0
#define SLOW_PATH_AFTER_IMPORT 1
#define SLOW_PATH_WHEN_FULL 2
#define SLOW_PATH_BEFORE_LEAVING 3 /* for other code, which may unmap pages or end the process */
#define SLOW_PATH_BEFORE_SYSTEM_CALL 4
#define SLOW_PATH_AFTER_SYSTEM_CALL 5
#define SLOW_PATH_BEFORE_USE_OF_GS 6
#define SLOW_PATH_BEFORE_POSIX_MEMALIGN 7
#define SLOW_PATH_AFTER_POSIX_MEMALIGN 8

/* What follows a probe that calls graft_before_system_call: a `syscall` instruction, or a call to the libc function
 * syscall, prctl or arch_prctl, or to seccomp_load. */
#define SYSTEM_CALL_BY_INSTRUCTION 0
#define SYSTEM_CALL_BY_SYSCALL 1
#define SYSTEM_CALL_BY_PRCTL 2
#define SYSTEM_CALL_BY_ARCH_PRCTL 3
#define SYSTEM_CALL_BY_LIBSECCOMP 4

/* Probes for memory find their thread's cursor at this offset from the GS base. */
#define GS_CURSOR 32

/* The SIB byte with which probes access that cursor. It has a scale but no index, which no assembler emits, so the
 * runtime can tell probes from the program's own uses of GS. */
#define GS_PROBE_SIB 0xe5

/* The size of the hub (hub/hub.h), for calls and for memory. */
#define CALLS_HUB_SIZE (16 << 20)

/* This word of the hub, which lies behind its table of threads, holds the address of the first struct hub_mapping, or
 * zero. */
#define HUB_FIRST_MAPPING (CALLS_HUB_SIZE - (256 << 10) - 8)

#ifndef __ASSEMBLER__
#include "recording/calls/calls_format.h"

#include <stdint.h>

enum runtime_stage {
    STAGE_NEW,
    STAGE_RECORDING,
    STAGE_OFF,
};

/* The start of struct runtime_state. Graft writes here when it attaches to a process, and when it detaches. */
struct runtime_control {
    uint64_t stage;    /* an enum runtime_stage */
    uint64_t hub;      /* the hub's address; zero if the runtime is to find it */
    uint64_t attacher; /* the process identity of an attached Graft, whose death ends recording; or zero */
};

/* The start of a piece of memory that belongs to the hub, and so is unmapped with it. */
struct hub_mapping {
    uint64_t next; /* the address of another, or zero */
    uint64_t size;
    uint64_t is_free;
};

/* Whether a thread runs under seccomp. */
enum sandbox_knowledge {
    SANDBOX_UNKNOWN,
    SANDBOX_ABSENT,
    SANDBOX_PRESENT,
};

/* The highest bytes of a private stack. Graft follows them to the program's stack when it stops a thread. */
struct private_stack_top {
    uint64_t magic;         /* only while the stack is in use */
    uint64_t program_stack; /* the stack pointer before the switch */
    uint64_t sandbox;       /* an enum sandbox_knowledge, which holds for this one slow path */
};

_Static_assert(sizeof(struct private_stack_top) == PRIVATE_STACK_TOP_SIZE, "the assembler fills it in");

/* What Graft writes into each copy of the runtime. Each int64_t field is an address, given as a distance from the
 * configuration itself, since the runtime has no relocations. */
struct runtime_config {
    int64_t module; /* the file's lowest address */
    uint64_t module_size;
    int64_t targets;       /* counts: the hash table of indirect branches' targets, in the counter file */
    uint64_t target_mask;  /* its capacity minus one */
    int64_t landings;      /* the hash table of struct landing_entry */
    uint64_t landing_mask; /* its capacity minus one */
    uint64_t is_exact;     /* counts: increments must be atomic */
    int64_t usual_targets; /* counts: a struct usual_target for each indirect branch */
    int64_t memory;        /* the runtime's writable memory */
    int64_t description;   /* the contents of the module's .module file */
    uint64_t description_size;
    int64_t folder; /* the recording's path; an empty string unless it is fixed */
    uint64_t key;   /* identifies the description, and names the module's files */
    uint64_t counter_file_size;
    uint64_t function_count; /* calls: how many function numbers the module needs */
    int64_t loss_pipe;       /* the path of a FIFO from which to read a byte for a loss; or an empty string */
    uint64_t is_private;     /* not everyone may read the original */

    /* These serve memory traces only. */
    int64_t runs;          /* the module's struct trace_run table; zero unless physical pages or a window need it */
    int64_t steps;         /* the struct trace_step table of those runs */
    uint64_t first_number; /* of the module's first run */
    uint64_t run_count;
    uint64_t skip;      /* instructions before the window that is kept */
    uint64_t limit;     /* instructions in that window; zero for all the rest */
    uint64_t max_size;  /* of a process's trace, in bytes; or zero */
    uint64_t has_pages; /* record physical addresses */
    int64_t copies;     /* the copies of the functions, which start at a page boundary */
    uint64_t copies_size;
    uint64_t packer; /* the process identity of the Graft that runs the command and drains the rings; or zero */

    uint64_t has_regions;      /* calls, memory: record only during the calls of the functions that --within names */
    int64_t prototypes;        /* calls: the struct prototype_table (prototypes.h), or zero */
    struct call_options calls; /* what calls are to be kept */
    int64_t identities;        /* calls: of the functions (recording/calls/nesting.h); zero without --imports */
};

_Static_assert(sizeof(struct runtime_config) == CONFIG_SIZE, "the assembler must reserve all of it");

/* Maps the target of an indirect jump to its landing, the place in a copy where that jump goes on. Both are
 * distances from the module's start. The table is open-addressed, and always has an empty bucket, whose `original`
 * is zero. */
struct landing_entry {
    uint32_t original;
    uint32_t landing;
};

/* The first bucket to try, before the mask is applied. */
static inline uint32_t landing_home(uint32_t original)
{
    return original * LANDING_HASH_FACTOR >> LANDING_HASH_SHIFT;
}
#endif
