/* Decides what a `calls` recording traces in one file: which functions and, with --imports, which imports. */
#pragma once

#include "jobs/record/instrument.h"
#include "rewrite/probes/call_survey.h"

/* As selection_admits_file, but --imports alone admits only programs. */
bool file_is_traced_unasked(const struct instrument_options *options, const struct image *image, bool with_internal);

/* `verdicts` has the selector's verdict on each of the program's functions. This withdraws those that do not hold
 * under the options, and makes the survey of what is traced. */
void select_calls(const struct instrument_options *options, struct selector *selector, struct verdict *verdicts,
                  struct call_survey *survey);
