/* The probes of a `calls` recording. Each reports an event to the runtime: a function is entered, is left, or
 * resumes after an exception or a second return.
 *
 *     lea   -128(%rsp), %rsp
 *     push  $event                 its kind, its flags and the function's number
 *     call  graft_trace_event
 *     lea   136(%rsp), %rsp
 *
 * Return addresses are never replaced. Instead each event names its stack frame by where the return address lies, so
 * the reader can tell which frames an exception, a longjmp or a switch of stacks has left.
 *
 * A function that ends by a tail call into untraced code has no probe at its return, and neither has an import. Their
 * exits are reported by a probe behind the caller's call; see call_survey.h and runtime/calls/tail_calls.S. */
#pragma once

#include "recording/calls/imports.h"
#include "rewrite/plan/plan.h"
#include "rewrite/probes/call_survey.h"

/* Adds probes to a plain copy, whose graph was lifted for WORLD_OPEN. An untraced function gets only those that end
 * its callees' stack frames. With `takes_stacks`, each entry also records a backtrace.
 * Different threads may do this for different functions. */
void add_call_probes(const struct call_survey *survey, const struct graph *graph, bool takes_stacks,
                     struct plan_function *function);

/* Writes the module's description. The plan must have its patches. */
void finish_call_tracing(struct plan *plan, const struct import_list *imports);
