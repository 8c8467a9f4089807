/* Finds the instruction, function and source line of a step of a `memory` recording. A place points into the recording.
 */
#pragma once

#include "recording/memory/memory.h"

/* The instruction that a step belongs to, and its function. */
struct step_place {
    struct traced_code *code;       /* its module */
    const struct trace_step *fetch; /* the step that fetches it */
    uint64_t address;               /* in the file */
    uint64_t function;              /* the function's address; the instruction's own, if no function is there */
    const char *name;               /* the function's symbol, or "" */
};

/* Finds the instruction of the step with this number among the recording's. */
struct step_place place_of_step(const struct memory_recording *recording, uint32_t step);

/* NULL if the instruction has no source line. */
const struct traced_line *line_of_place(struct step_place place);

/* A hash of an address in a file, which is the same in each recorded copy of that file. It is a valid key of a map. */
uint64_t code_key(const struct traced_code *code, uint64_t address);

/* A hash of the instruction's source line; if it has none, its code_key. */
uint64_t source_key(struct step_place place);
