/* Exports one thread of a `memory` recording as input for the ChampSim simulator. */
#pragma once

#include "recording/memory/excerpt.h"

#include <stdio.h>

/* Writes the trace, through gzip if `compresses` is set. A failed write ends the export early, and the caller finds it
 * with ferror(). */
struct error *export_champsim(struct memory_recording *recording, const struct memory_thread *thread, bool compresses,
                              FILE *stream, struct replay_progress *progress);
