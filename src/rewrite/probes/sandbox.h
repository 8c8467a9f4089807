/* Probes before the system calls by which a program may enter a seccomp sandbox. They let the runtime read
 * the filter first, and afterwards do without the calls that would kill the process. The same probes see it when
 * the program asks the kernel for the GS base, which a memory trace must then give up. */
#pragma once

#include "rewrite/plan/plan.h"

void add_sandbox_probes(const struct program *program, const struct graph *graph, struct plan_function *function);

/* Whether the function seems to hold such a call, and so is worth moving for these probes alone. */
bool may_enter_sandbox(const struct program *program, const struct function *function);
