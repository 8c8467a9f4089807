/* Exports a `counts` recording as line coverage, in lcov's tracefile format. */
#pragma once

#include "recording/counts/counts.h"

/* Appends the tracefile to `output`. Source lines come from the debug information of the recorded files, which must
 * still be the builds that were recorded. For each module that cannot be exported, `skipped` gets a message, which the
 * caller frees. It is an error if no module can be exported. */
struct error *export_lcov(const struct counts_recording *recording, byte_buffer *output, text_vector *skipped);
