/* Probes before the system calls by which a program may enter a seccomp sandbox. They let the runtime read the
 * filter first, and afterwards do without the calls that would kill the process. The same probes notice when the
 * program asks the kernel for the GS base, which a memory trace must then give up.
 *
 *     push  $route                  says which registers hold the call's number and arguments
 *     call  graft_before_system_call
 *     syscall                           or a call of prctl, arch_prctl, syscall or seccomp_load
 */
#pragma once

#include "rewrite/plan/plan.h"

/* Adds a probe before each system call of the function, and before each call of those imports. */
void add_sandbox_probes(const struct program *program, const struct graph *graph, struct plan_function *function);

/* Whether the function seems to hold such a call, and so is worth moving for these probes alone. */
bool may_enter_sandbox(const struct program *program, const struct function *function);
