/* Cuts a block into runs, each with one place at which registers hold all that its addresses depend on.
 * Private to this folder. */
#pragma once

#include "rewrite/probes/memory.h"

enum {
    MAX_UNCHECKED = 2048 /* about the most bytes that are logged between two checks of the slot */
};

/* Adds the runs and their probes. Returns how many bytes they log since the last check among them. */
uint32_t log_block(const struct program *program, const struct graph *graph, uint32_t block, uint8_t traits,
                   struct plan_function *function, struct memory_tracing *tracing);
