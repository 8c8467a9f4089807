/* Liveness: which registers and status flags the program may still read, so that inserted code must keep them. Every
 * pass asks here, or reads the answer from the blocks of a graph. Any thread may ask.
 *
 * All registers are live wherever control leaves a function. Callers and callees may agree on any convention, as under
 * -fipa-ra, `preserve_none` or `no_caller_saved_registers`, and may lie in other files. The one exception is r11 in a
 * function that never names it and that shows the usual convention: its unwind rows save a callee-saved register, which
 * `preserve_none` never does, and it changes a caller-saved one unsaved, which `no_caller_saved_registers` never does.
 * Such a function neither takes r11 from its caller nor keeps it for that caller.
 *
 * Saving the flags is slow, so they are followed across calls and returns by one search. Whatever that cannot follow,
 * such as an instruction that does not decode or a path that outlasts the budget, may read them. Two things are taken
 * from the ABI: flags pass neither into nor out of another file, and a pointer leads to a function whose address this
 * file takes, or to another file. */
#pragma once

#include "rewrite/program/program.h"

/* What may become of the flags from `address` on, callees included. */
struct flags_fate flags_fate_at(const struct program *program, uint64_t address);

/* What may become of the flags between a call and its return. */
struct flags_fate flags_fate_of_call(const struct program *program, const struct x86_outline *call);

/* The flags that may be read after `function` goes on at `address`, by that code or by the function's callers. */
x86_state flags_live_at(const struct program *program, const struct function *function, uint64_t address);

/* The flags that may be read after an indirect jump to any of the function's labels. */
x86_state flags_live_at_labels(const struct program *program, const struct function *function);
