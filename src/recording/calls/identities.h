/* Computes the identities of functions (nesting.h), which only a recording with imports needs. Graft puts them
 * into the instrumented file for the runtime, and computes the same ones again when it reads the recording. */
#pragma once

#include "recording/calls/calls.h"

/* Appends an identity for each function of a module's description. */
struct error *identify_functions_of_module(struct span description, address_vector *identities);

/* Fills an empty vector with an identity for each of the process's numbers; or with none, if it has no imports. */
void identify_functions_of_process(const struct calls_recording *recording, const struct traced_process *process,
                                   address_vector *identities);
