/* Makes instrumented stand-ins, and keeps them in the user's cache for the next run. */
#pragma once

#include "jobs/record/instrument.h"
#include "process/launch/stand_in.h"

/* Adds the instrumented image as a stand-in for its own file. `program` is the image's, or NULL if the caller has not
 * loaded it. The stand-in, and what this does to the options' selection and run numbers, are the same whether or not
 * the cache had the file. */
struct error *add_instrumented_stand_in(struct stand_ins *stand_ins, const struct image *image,
                                        const struct program *program, const struct instrument_options *options);
