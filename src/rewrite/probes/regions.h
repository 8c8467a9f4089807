/* The probes that --within adds to a memory trace. They log the stack pointer wherever a region may start or end, and
 * recording/memory/regions.h then cuts the log down. Private to this folder. */
#pragma once

#include "rewrite/plan/plan.h"

/* Adds the probes of one block, once it has those of its runs, and before it has its check of the buffer. `traits`
 * are those of its first and last runs together. `is_within` if --within names the function. Returns how many bytes
 * the probes log. */
uint32_t log_stack_pointer(const struct graph *graph, uint32_t block, uint8_t traits, bool is_within,
                           struct plan_function *function);

/* Whether the block calls a function of another file that returns in a child process too. */
bool calls_fork(const struct program *program, const struct block *block);
