/* Traces a file's calls into other files. Each traced import gets a *thunk*, which is planned as a copy is, but has no
 * original. It reports the entry, and goes on to the import by a tail call:
 *
 *     puts@plt:     jmp   puts.thunk                   a patch
 *
 *     puts.thunk:   (entry probe)
 *                   (leave a note for the caller's probe)
 *                   jmp   *puts@GOTPCREL(%rip)
 *
 * So the import sees the stack and the return address that it would have seen, and lazy binding works as before. The
 * patch catches each call through the PLT, also from code that has no copy. Copies call the thunk directly, which
 * catches their calls through the GOT as well. The exit is reported by a probe behind the call (calls.h). */
#pragma once

#include "rewrite/plan/plan.h"
#include "rewrite/probes/call_survey.h"

/* Appends each function of another file that the program may call, sorted by GOT slot. */
void find_imported_functions(const struct program *program, traced_import_vector *imports);

/* Plans the import's thunk. The import must outlive it. */
void plan_import_thunk(const struct program *program, const struct traced_import *import, struct plan_function *thunk);

/* Sends the copy's calls and tail calls of traced imports to their thunks. Call this after adding all probes. */
void call_import_thunks(const struct call_survey *survey, struct plan_function *function);
