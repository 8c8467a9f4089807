/* Adapts a copy for a process that Graft attaches to.
 *
 * Code that is mapped into a running process is in no link map, so no unwinder would find its FDEs. Therefore no
 * return address may point into it. Each call is made by the original instruction, and a patch at the return address
 * leads back:
 *
 *     copy:      ...                    original:  ...
 *                jmp  call_site         call_site: call f
 *     resumed:   ...                               jmp  resumed         a patch
 *
 * Exceptions then see only the original's stack frames. Once the patches are gone, each thread leaves the copy at
 * its next call. */
#pragma once

#include "rewrite/plan/plan.h"
#include "rewrite/probes/call_survey.h"

/* Sends the copy's calls and system calls to the original, and adds entries behind them, at landing pads, at the
 * heads of loops and at branches to the survey's imports. With `adds_gates`, each new entry has a gate. Call this after
 * adding the probes. */
void leave_calls_in_place(const struct program *program, const struct graph *graph, const struct call_survey *survey,
                          bool adds_gates, struct plan_function *function);
