/* What `graft view` shows of a `memory` recording: the records of all threads in the order of time, one a line. */
#pragma once

#include "recording/memory/memory.h"
#include "report/timeline_view.h"

/* Leaves out the first `skip` records, and prints at most `limit` of the rest to standard output. */
struct error *print_memory_records(struct memory_recording *recording, const struct view_options *options);
