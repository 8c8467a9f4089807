/* What code reads of the registers and flags that its caller left. */
#pragma once

#include "program/program.h"
#include "x86/decode.h"

/* Those of the `wanted` registers and flags that the code at `address` soon reads, before it writes them. */
x86_state state_read_at(const struct program *program, uint64_t address, x86_state wanted);

/* Sets the program's `read_through_pointers`, and each fragment's `leaves_flags_unread`. Needs all marks. */
void find_entry_state(struct program *program);
