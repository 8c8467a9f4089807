/* A copy for a running process.
 *
 * Its code is in no link map, so no unwinder would find its FDEs. Therefore no return address may lie in it: each
 * call is made by the original instruction, and a patch at the return address leads back. Exceptions then see only
 * original frames, and once the patches are gone, threads leave the copy at their next call. */
#pragma once

#include "rewrite/plan/plan.h"

/* Comes after the probes. With `adds_gates`, every new way in has one. */
void leave_calls_in_place(const struct program *program, const struct graph *graph, bool adds_gates,
                          struct plan_function *function);
