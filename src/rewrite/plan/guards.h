/* Decides whether a guard may stand before an indirect call or tail call, and how it gets a register. A guard
 * compares the branch's target with an expected address, so that a direct branch can be taken instead:
 *
 *     mov  %r11, -8(%rsp)          only with X86_SCRATCH_SPILLED
 *     lea  expected(%rip), %r11
 *     cmp  OPERAND, %r11
 *     mov  -8(%rsp), %r11          only with X86_SCRATCH_SPILLED
 *     je   direct
 *
 * A guard changes the status flags, so they must be dead. In position-independent code it also needs a register.
 * Unless r11 is known to be unused, the guard keeps it in the word below the stack pointer. That word is free: a
 * call is about to overwrite it, and a tail call leaves it behind. */
#pragma once

#include "binary/x86/sequences.h"
#include "rewrite/plan/plan.h"

/* Whether the call or the tail call at `branch` may have a guard; if so, sets `scratch`. Pass `is_constant` if the
 * expected address is known now, since a file at a fixed address then needs no register. */
bool guard_is_allowed(const struct program *program, const struct graph *graph, uint64_t branch, bool is_constant,
                      enum x86_scratch *scratch);

/* Whether the unresolved jump at `jump` may have a guard for one of the function's labels; if so, sets `scratch`. The
 * function goes on there, so any register and all of the red zone may be in use. */
bool goto_guard_is_allowed(const struct program *program, const struct graph *graph, uint64_t jump,
                           enum x86_scratch *scratch);
