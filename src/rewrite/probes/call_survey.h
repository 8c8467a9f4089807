/* What the probes for calls must know of a whole file before any of them is placed: which functions and imports are
 * traced, and which calls may come back with a traced stack frame still *open*.
 *
 * A function that ends by a tail call into untraced code runs no probe of its own when that code returns, and neither
 * does an import. So the caller gets a probe behind its call. That costs a little, and is left out wherever the callee
 * is known to end by an exit probe. */
#pragma once

#include "rewrite/program/graph.h"

/* A function of another file, whose calls are traced. Its thunk (import_thunks.h) is numbered as a function. */
struct traced_import {
    struct function function; /* has the address of its GOT slot, the name of its symbol, and no fragment */
    address_vector stubs;     /* the PLT stubs that jump through that GOT slot */
    bool takes_stacks;
    bool is_within; /* --within names it */
};

typedef VECTOR(struct traced_import) traced_import_vector;

/* A zeroed survey has no imports, and asks for no copy. Once it is complete, any number of threads may read it. */
struct call_survey {
    const struct program *program;
    uint8_t *traits;              /* for each of the program's functions */
    traced_import_vector imports; /* sorted by GOT slot */
    uint32_t first_import;        /* the number that the first import has among the module's functions */
    bool is_complete;
    bool pointers_leave_open; /* some function whose address is taken may leave a stack frame open */
};

/* After this, name the traced functions, fill in `imports`, and then complete the survey. */
void call_survey_init(const struct program *program, struct call_survey *survey);
void call_survey_trace(struct call_survey *survey, const struct function *function);
void call_survey_complete(struct call_survey *survey);
void call_survey_deinit(struct call_survey *survey);

/* Whether a traced function starts at `address`. */
bool call_survey_is_traced(const struct call_survey *survey, uint64_t address);

/* The traced import with this GOT slot, which may be NULL; or else NULL. */
const struct traced_import *call_survey_import(const struct call_survey *survey, const struct relocation *got_slot);

/* Whether the call at `address` may return with a traced stack frame still open. */
bool call_may_leave_open(const struct call_survey *survey, uint64_t address);

/* Whether an untraced function needs a copy, for the probes at its calls of traced code. */
bool call_survey_needs_copy(const struct call_survey *survey, const struct function *function);
