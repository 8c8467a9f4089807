/* What the probes of all kinds share. */
#pragma once

#include "recording/counts/module.h"
#include "rewrite/plan/plan.h"

/* The plan's block that holds the indirect branch of this block of the graph. */
uint32_t block_with_indirect_branch(const struct plan_function *function, uint32_t block);

/* Lets translated jumps to `address` reach the block. Returns the block that they pass through. */
uint32_t add_landing(struct plan_function *function, uint32_t block, uint64_t address);

/* The description of the module, once the plan has its patches. `graph` is from module_put_graph. */
void begin_description(struct plan *plan);
void describe_function(struct plan *plan, const struct plan_function *function, const byte_buffer *graph);
