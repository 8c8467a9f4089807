/* What the probes of several kinds share: landings, and the description of the module. A module is one instrumented
 * file, and its description tells the readers of a recording what the numbers in it stand for. */
#pragma once

#include "recording/counts/module.h"
#include "rewrite/plan/plan.h"

/* The plan's block that holds the original indirect branch of this block of the graph. For a dispatch that is its
 * fallback; otherwise it is the block itself. */
uint32_t block_with_indirect_branch(const struct plan_function *function, uint32_t block);

/* Adds a landing, through which unresolved jumps to the original `address` reach `block`, and returns it. The
 * runtime's helper jumps there with the stack still lowered:
 *
 *     lea  X86_HELPER_CALL_DEPTH(%rsp), %rsp
 *     jmp  block
 */
uint32_t add_landing(struct plan_function *function, uint32_t block, uint64_t address);

/* Starts the module's description in the plan's runtime. The plan must have its patches. */
void begin_description(struct plan *plan);

/* Appends one function to the description. `graph` comes from module_put_graph. */
void describe_function(struct plan *plan, const struct plan_function *function, const byte_buffer *graph);
