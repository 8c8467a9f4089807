/* What Graft tells the runtime that it places in a file. Both sides come from the same build, so this may change
 * freely. Also read by the assembler. */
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
#define CONFIG_SIZE 224

#define LANDING_HASH_FACTOR 0x61c88647
#define LANDING_HASH_SHIFT 9

/* The runtime's writable memory: a page that a fork wipes, whose first byte is the gates' flag; pages of its own; the
 * tally; the private stacks; room for seccomp filters; then the slot for counts, or the sink for memory. */
#define GATE_FIRST_FUNCTION 4
#define GATE_THREADS 8
#define GATE_MODULE_COUNT 16
#define GATE_UNSEEN_CALL_MARK 20
#define GATE_HAS_FAILED_STREAM 22
#define GATE_CALL_MARK 24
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

/* More of what the assembler must know of the runtime's structures; runtime.h checks it. */
#define CONTROL_STAGE_OFF 2
#define STATE_TALLY 24
#define STATE_FILTERS 32
#define FILTERS_FORBID_SLOW_PATH 1
#define TALLY_MARKS_TAKEN 32
#define TALLY_FIRST_MARK 40
#define TALLY_MARK_COUNT 2028

/* These describe struct private_stack_top. */
#define PRIVATE_STACK_MAGIC 0x4b54535446415247
#define PRIVATE_STACK_TOP_SIZE 24

/* What a probe for calls passes, beside an event's kind and its function's number in the module. */
#define PROBE_KIND_SHIFT 22
#define PROBE_CHECKS_THREAD (1 << 24) /* another thread may have come to be here, as behind vfork */
#define PROBE_TAKES_STACK (1 << 25)

/* Why a probe for memory calls its helper. */
#define SLOW_PATH_AT_ENTRY 0
#define SLOW_PATH_AFTER_IMPORT 1
#define SLOW_PATH_WHEN_FULL 2
#define SLOW_PATH_BEFORE_LEAVING 3 /* for other code, which may unmap pages or end the process */
#define SLOW_PATH_BEFORE_SYSTEM_CALL 4
#define SLOW_PATH_AFTER_SYSTEM_CALL 5
#define SLOW_PATH_BEFORE_USE_OF_GS 6

/* How the code behind a probe may come to enter a seccomp sandbox, or to use the GS base. */
#define SITE_IS_INSTRUCTION 0
#define SITE_CALLS_SYSCALL 1
#define SITE_CALLS_PRCTL 2
#define SITE_CALLS_ARCH_PRCTL 3
#define SITE_CALLS_LIBSECCOMP 4

/* Probes for memory find their thread's cursor here, from the GS base. */
#define GS_CURSOR 32

/* The SIB byte of those accesses. It scales an index that is not there, as no assembler does, so that the runtime can
 * tell them from the program's own uses of GS. */
#define GS_PROBE_SIB 0xe5

#define CALLS_HUB_SIZE (16 << 20)

#ifndef __ASSEMBLER__
#include <stdint.h>

enum runtime_stage {
    STAGE_NEW,
    STAGE_RECORDING,
    STAGE_OFF,
};

/* The start of the runtime's own pages. Graft writes here when it attaches to a process, and when it lets go. */
struct runtime_control {
    uint64_t stage;
    uint64_t hub;     /* what the process's modules share; zero if the runtime is to find it */
    uint64_t watcher; /* as a slot's owner: the process without which recording stops; or zero */
};

enum sandbox_knowledge {
    SANDBOX_UNKNOWN,
    SANDBOX_ABSENT,
    SANDBOX_PRESENT,
};

/* The highest bytes of a private stack. Graft follows them to the program's stack when it stops a thread. */
struct private_stack_top {
    uint64_t magic; /* only while the stack is in use */
    uint64_t program_stack;
    uint64_t sandbox; /* what this slow path has learnt of its thread */
};

_Static_assert(sizeof(struct private_stack_top) == PRIVATE_STACK_TOP_SIZE, "the assembler fills it in");

/* Places are distances from the configuration itself, since the runtime has no relocations. */
struct runtime_config {
    int64_t module;
    uint64_t module_size;
    int64_t targets;
    uint64_t target_mask;
    int64_t landings;
    uint64_t landing_mask;
    uint64_t is_exact;
    int64_t usual_targets;
    int64_t memory;
    int64_t description;
    uint64_t description_size;
    int64_t folder; /* an empty string unless the folder is fixed */
    uint64_t key;
    uint64_t counter_file_size;
    uint64_t function_count;
    int64_t loss_pipe;   /* the path of a FIFO from which to read a byte for a loss; or an empty string */
    uint64_t is_private; /* not everyone may read the original */

    int64_t runs; /* the rest serves memory; these two are there only if pages or a window need them */
    int64_t steps;
    uint64_t first_number;
    uint64_t run_count;
    uint64_t skip;
    uint64_t limit;
    uint64_t max_size;
    uint64_t has_pages;
    int64_t copies; /* of the functions; they start at a page */
    uint64_t copies_size;
    uint64_t packer; /* as a slot's owner: the Graft that runs the command and consumes the rings; or zero */
};

_Static_assert(sizeof(struct runtime_config) == CONFIG_SIZE, "the assembler must reserve all of it");

/* An entry of an open-addressed table that always has a free one. Both are distances from the module's start. */
struct landing_entry {
    uint32_t original;
    uint32_t landing;
};

static inline uint32_t landing_home(uint32_t original)
{
    return original * LANDING_HASH_FACTOR >> LANDING_HASH_SHIFT;
}
#endif
