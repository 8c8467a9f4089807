/* Where a guard may stand before an indirect branch, and how it gets a register.
 *
 * A guard changes the status flags, so they must be dead. In position-independent code it also needs a register.
 * Unless r11 is known to be unused, the guard keeps it in the word below the stack pointer. A call is about to
 * overwrite that word, and a tail call leaves it behind. */
#pragma once

#include "binary/x86/sequences.h"
#include "rewrite/plan/plan.h"

/* Whether the call or the tail call at `branch` may have a guard. With `is_constant`, the guard compares with an
 * address that is known now. */
bool guard_is_allowed(const struct program *program, const struct graph *graph, uint64_t branch, bool is_constant,
                      enum x86_scratch *scratch);
