/* The code in which a borrowed thread makes a system call. Private to this folder. */
#pragma once

#include "process/attach/frozen.h"

/* Looks for a stub that a killed Graft has left, and calls off what its thread has not done yet. */
void stub_take_over(struct frozen_process *process);

/* Unless a thread is still in it. */
void stub_erase(const struct frozen_process *process);

/* For a thread at `address` in the stub: the place on its stack that says where it will go on. Else zero. */
uint64_t stub_return_slot(const struct frozen_process *process, uint64_t address, uint64_t stack_pointer);
