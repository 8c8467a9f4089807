/* The job of `graft optimize FILE --tune`. */
#pragma once

#include "jobs/tune/tuner.h"

/* As `optimize`, with the choices that pay. The result and the tuning need their deinit functions even after a
 * failure. */
struct error *tune_file(const struct optimize_options *options, struct optimize_result *result, struct tuning *tuning);
