/* The runtime that traces memory accesses. For each run, a straight-line piece of code, an inline probe logs one
 * entry into its thread's current buffer; src/recording/memory/memory_format.h has the format.
 *
 * Probes reach their thread's cursor through the GS base, which few programs use. It points to the thread's struct
 * thread in the hub. A new thread inherits it, and the program may set it, so the helper checks it wherever control
 * comes from other code, and after each system call.
 *
 * A probe loads the cursor, stores its entry there, and stores the cursor back. If a signal comes between, the slow
 * path at the entry of its handler finishes the interrupted probe.
 *
 * Each thread has a ring of buffers, which is a mapped file. A separate check, between probes, finds that the buffer
 * is full. The slow path then hands it on, and starts the next. Under `graft record`, Graft's packer drains full
 * buffers, and the thread waits if none is free. Otherwise the thread appends the buffer to its .trace file itself,
 * as a chunk. */
#pragma once

#include "../hub/hub.h"

#ifndef __ASSEMBLER__
#include "base/numbers.h"
#include "recording/memory/memory_format.h"

_Static_assert(THREAD_CURSOR == GS_CURSOR, "probes know this");

/* A module of the process, and the range of run numbers that it has. */
struct known_module {
    uint64_t key;
    uint64_t start;
    uint32_t first_number;
    uint32_t run_count;
    const struct runtime_config *config; /* gone if the module has been unloaded */
};

/* The modules of the process. A forked child keeps the list, since it returns into modules through no gate. */
struct module_list {
    struct region_state *regions; /* see regions.c; NULL unless some module has regions */
    uint32_t count;
    struct known_module modules[];
};

/* What the threads of a process share. It lies in the hub's workspace. */
struct shared {
    uint64_t seen;    /* instructions so far, if there is a window */
    uint64_t written; /* bytes of trace so far, if there is a size limit */
    uint64_t epoch;   /* changes when pages may have moved, so that they are looked up again */
    bool has_warned_of_privilege;
};

/* A thread's state. It opens a mapping that has the ring at the next multiple of BUFFER_STRIDE. */
struct tracer {
    struct ring_header *ring;
    uint64_t reserved_buffers;     /* how many of the ring's buffers have disk space */
    uint64_t fs_base;              /* as the stream last announced it */
    struct page_set *pages;        /* NULL until physical addresses are needed */
    const uint64_t *pointer_place; /* where the posix_memalign that is under way stores its block; or NULL */
};

static inline struct shared *shared_state(void)
{
    return (struct shared *)process_hub()->workspace;
}

static inline uint8_t *current_buffer_of(const struct tracer *tracer)
{
    return (uint8_t *)tracer->ring + ring_buffer_offset(tracer->ring->produced);
}

/* A cache for find_run, which starts zeroed and serves for one slow path. It holds the tables of the module in which
 * the last run was found. */
struct run_finder {
    const struct known_module *module;
    const struct trace_run *runs;
    const struct trace_step *steps;
    uint64_t loaded; /* a bit for each of the first 64 modules that is known to be still loaded */
};

/* The run with this number. Returns NULL if its module has no tables, or has been unloaded. */
const struct trace_run *find_run(struct run_finder *finder, uint32_t number);

/* Gives the thread its ring. Returns false if there is no memory. If the file cannot be made, the ring lies in plain
 * memory, and its entries are lost. */
bool open_ring(struct stream *stream);

/* Hands the current buffer on, and moves the cursor to the next. It may wait for Graft's packer. */
void finish_buffer(struct stream *stream);

/* Makes the process record only within regions, if this module was instrumented so. The caller holds the hub's lock. */
void prepare_regions(struct hub *hub);
/* Makes the thread follow the process in that. `is_new` if it has just got its ring, and has not set its GS base yet.
 */
void join_regions(struct stream *stream, bool is_new);
/* Notes the thread's region at the end of a buffer, for the reader and for a child. */
void store_region(struct stream *stream, const struct region_state *region);

/* Records the physical addresses of the pages that the entries since the last call are the first to touch. */
void translate_pages(struct stream *stream);
/* Frees what translate_pages has allocated for a thread. */
void forget_pages(struct tracer *tracer);

enum {
    CURSOR_ACCESS_SIZE = 9, /* of an instruction that loads or stores the cursor */
    OPCODE_LOAD = 0x8b,
    OPCODE_STORE = 0x89,
};

/* Whether the code is a probe's load or store of its cursor. */
bool accesses_cursor(const uint8_t *code, uint8_t opcode);

/* These turn one module or all modules off, and retire their probes, so that those no longer use GS (retire.c). They
 * return whether the probes could be retired. The caller holds no lock. */
bool retire_probes(const struct runtime_config *config);
bool retire_all_modules(void);

uint64_t gs_base(void);
void set_gs_base(uint64_t base);
/* Whether the program has set this GS base: it is neither zero nor one of the runtime's. */
bool is_base_of_program(uint64_t base);

/* Aims this thread's probes at the sink, which is memory that nobody reads. They must write somewhere, even when
 * nothing is recorded. */
void use_sink(void);

/* Ends the trace of the process, since the program wants GS. */
void yield_gs(void);

/* Sets this thread's base back to zero, if it is still the runtime's. */
void release_gs(void);

/* What graft_trace_event has on the stack when it takes the slow path. */
struct saved_registers {
    uint64_t rdi;
    uint64_t flags;
    uint64_t rsi;
    uint64_t rdx;
    uint64_t rcx;
    uint64_t rax;
    uint64_t return_address;
    uint64_t reason; /* a SLOW_PATH_* value */
};

struct stack_range {
    uint64_t start;
    uint64_t end;
};

/* The stack into which `pointer` points, as far as it may grow. Its end is zero if /proc does not tell. */
struct stack_range find_stack(uint64_t pointer, uint64_t fs_base);

/* Follows the slow paths around posix_memalign. Returns the block that it has just allocated, or else zero. */
uint64_t take_stored_pointer(struct tracer *tracer, const struct saved_registers *saved);
#endif
