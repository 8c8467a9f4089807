/* Exports one thread of a `memory` recording in the trace format of DynamoRIO's drmemtrace. */
#pragma once

#include "recording/memory/excerpt.h"

#include <stdio.h>

/* Writes the trace, compressed with gzip. `id` is the thread ID that the output gives to the thread. A failed write
 * ends the export early, and the caller finds it with ferror(). */
struct error *export_drmemtrace(struct memory_recording *recording, const struct memory_thread *thread, uint32_t id,
                                FILE *stream, struct replay_progress *progress);
