/* Traces the calls of an import whose address a function holds in a register. Without a PLT, clang and rustc load the
 * GOT slot once for several calls. So in a function that loads the GOT slots of traced imports, each branch through a
 * register gets guards for those:
 *
 *     mov   puts@GOTPCREL(%rip), %rbx          mov   puts@GOTPCREL(%rip), %rbx
 *     ...                                      ...
 *     call  *%rbx                   becomes    cmp   puts@GOTPCREL(%rip), %rbx
 *                                              je    1f
 *                                              call  *%rbx
 *                                              ...
 *                                          1:  call  puts.thunk
 */
#pragma once

#include "rewrite/plan/plan.h"
#include "rewrite/probes/call_survey.h"

/* Adds the guards. Call this after adding all probes, and after leave_calls_in_place when attaching. */
void guard_held_imports(const struct call_survey *survey, const struct graph *graph, struct plan_function *function);
