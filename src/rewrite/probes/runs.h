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

#include "rewrite/probes/memory.h"

enum {
    MAX_UNCHECKED = 2048 /* about the most bytes that are logged between two checks of the buffer */
};

/* Adds the block's runs to `tracing`, and their probes to the copy. `traits` are those of its first run. A long
 * block also gets checks of the buffer. Returns how many bytes the probes log behind the last of those checks. */
uint32_t log_block(const struct program *program, const struct graph *graph, uint32_t block, uint8_t traits,
                   struct plan_function *function, struct memory_tracing *tracing);
