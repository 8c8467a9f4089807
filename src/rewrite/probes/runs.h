/* Cuts a block into runs, and adds the probe that logs each. A run has one place at which registers hold all that
 * its addresses depend on, and the probe stands there:
 *
 *     mov   %gs:cursor, %scratch
 *     mov   %reg, 4(%scratch)            and so on, for up to six registers
 *     movl  $word, (%scratch)            the run's number, and how many registers follow
 *     lea   size(%scratch), %scratch
 *     mov   %scratch, %gs:cursor
 *
 * Private to this folder. */
#pragma once

#include "binary/x86/accesses.h"
#include "rewrite/probes/memory.h"

enum {
    MAX_UNCHECKED = 2048 /* about the most bytes that are logged between two checks of the buffer */
};

/* A register's value: the unknown with this number, plus `offset`. */
struct symbolic_value {
    uint32_t unknown;
    int32_t offset;
};

/* An instruction, and the state before it. */
struct instruction_state {
    struct x86_instruction instruction;
    struct x86_effects effects;
    struct symbolic_value registers[X86_REGISTERS];
    x86_state live;
};

/* A run whose instructions have been executed when a block ends, but which has no probe yet; see chains.h. */
struct open_run {
    VECTOR(struct instruction_state) states;
    struct symbolic_value registers[X86_REGISTERS]; /* behind its last instruction */
    uint32_t unknown_count;
    uint8_t traits;
};

/* A function that is getting its probes. */
struct run_logger {
    const struct program *program;
    const struct graph *graph;
    struct plan_function *function;
    struct memory_tracing *tracing;
};

/* What is to be logged in one block of the copy. */
struct block_part {
    uint32_t block;              /* of the graph */
    uint32_t copy;               /* the block that gets the probes */
    uint32_t count;              /* how many instructions, from the block's first on; may be zero */
    uint8_t traits;              /* of a run that starts at that first one */
    const struct open_run *head; /* what comes before those instructions; may be NULL */
};

typedef VECTOR(struct block_part) block_part_vector;

struct logged_block {
    uint32_t bytes;      /* how many the probes log behind the last check of the buffer */
    bool switches_stack; /* as RUN_SWITCHES_STACK */
};

/* Adds the part's runs to the description, and their probes to the copy. A long block also gets checks of the buffer.
 * Unless `rest` is NULL, the last run is left open there if it can be. */
struct logged_block log_block(const struct run_logger *logger, struct block_part part, struct open_run *rest);
