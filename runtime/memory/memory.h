/* Probes reach their thread's entry through the GS base, which few programs use. A new thread inherits it, and the
 * program may set it, so it is checked wherever control comes from other code, and behind each system call.
 *
 * A probe loads the cursor, stores its entry there, and stores the cursor back. If a signal comes between, the gate of
 * its handler finishes the interrupted probe. */
#pragma once

#include "../hub/hub.h"

#ifndef __ASSEMBLER__
#include "base/numbers.h"
#include "recording/memory/memory_format.h"

_Static_assert(THREAD_CURSOR == GS_CURSOR, "probes know this");

struct known_module {
    uint64_t key;
    uint64_t start;
    uint32_t first_number;
    uint32_t run_count;
    const struct runtime_config *config; /* gone if the module has been unloaded */
};

/* A forked child keeps it, since it returns into modules through no gate. */
struct module_list {
    uint32_t count;
    struct known_module modules[];
};

/* In the hub's workspace. */
struct shared {
    uint64_t seen;    /* instructions, if there is a window */
    uint64_t written; /* bytes */
    uint64_t epoch;   /* changes when mappings may have */
    bool has_warned_of_privilege;
};

/* A thread's memory: this, and its ring at the next multiple of BUFFER_STRIDE. */
struct tracer {
    struct ring_header *ring;
    uint64_t reserved_slots;
    uint64_t fs_base;
    struct page_set *pages;
};

static inline struct shared *shared_state(void)
{
    return (struct shared *)process_hub()->workspace;
}

static inline uint8_t *current_slot_of(const struct tracer *tracer)
{
    return (uint8_t *)tracer->ring + ring_buffer_offset(tracer->ring->produced);
}

/* Finds a segment and its steps, remembering its module. Zero it first. */
struct segment_finder {
    const struct known_module *module;
    const struct trace_run *runs;
    const struct trace_step *steps;
    uint64_t loaded;
};

/* NULL if its module has no tables, or is gone. */
const struct trace_run *find_segment(struct segment_finder *finder, uint32_t number);

/* Returns false if there is no memory. A ring that cannot be a file is made in memory, and its slots are lost. */
bool open_ring(struct stream *stream);

/* Hands the slot on, and starts the next. */
void finish_slot(struct stream *stream);

/* Notes the physical addresses of the pages that the entries so far are the first to touch. */
void translate_pages(struct stream *stream);
void forget_pages(struct tracer *tracer);

enum {
    CURSOR_ACCESS_SIZE = 9,
    OPCODE_LOAD = 0x8b,
    OPCODE_STORE = 0x89,
};

/* Whether the code is a probe's load or store of its cursor. */
bool accesses_cursor(const uint8_t *code, uint8_t opcode);

/* Both turn modules off, and return whether their probes could be retired too. The caller holds no lock. */
bool retire_probes(const struct runtime_config *config);
bool retire_all_modules(void);

uint64_t gs_base(void);
void set_gs_base(uint64_t base);
bool is_base_of_program(uint64_t base);

/* Aims this thread's probes at memory that nobody reads. They must write somewhere, even when nothing is recorded. */
void use_sink(void);

/* Ends the trace of the process, since the program wants GS. */
void yield_gs(void);

/* Sets this thread's base back to zero, if it is still the runtime's. */
void release_gs(void);

/* What the helper has on the stack. */
struct saved_registers {
    uint64_t rdi;
    uint64_t flags;
    uint64_t rsi;
    uint64_t rdx;
    uint64_t rcx;
    uint64_t rax;
    uint64_t return_address;
    uint64_t reason;
};
#endif
