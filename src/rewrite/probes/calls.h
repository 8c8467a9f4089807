/* The probes of a `calls` recording. Each reports an event to the runtime: a function is entered, is left, or
 * resumes after an exception or a second return.
 *
 *     lea   -128(%rsp), %rsp
 *     push  $event                 its kind, its flags and the function's number
 *     call  graft_trace_event
 *     lea   136(%rsp), %rsp
 *
 * Return addresses are never replaced. Instead each event names its stack frame by where the return address lies, so
 * the reader can tell which frames an exception, a longjmp or a switch of stacks has left. */
#pragma once

#include "rewrite/plan/plan.h"

/* Adds probes to a plain copy, whose graph was lifted for WORLD_OPEN. With `takes_stacks`, each entry also records a
 * backtrace. Different threads may do this for different functions. */
void add_call_probes(const struct program *program, const struct graph *graph, bool takes_stacks,
                     struct plan_function *function);

/* Writes the module's description. The plan must have its patches. */
void finish_call_tracing(struct plan *plan);
