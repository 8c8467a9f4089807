/* Gives a recording's records in the order of time. Memory grows with the threads alive at once, not with the trace. */
#pragma once

#include "recording/memory/records.h"

/* Leaves out whole frames that lie within the first `*skip` records, and takes their records off that number. */
struct error *trace_replay_from(struct memory_recording *recording, uint64_t *skip, struct trace_sink sink);

struct error *trace_replay(struct memory_recording *recording, struct trace_sink sink);

struct error *trace_replay_thread(struct memory_recording *recording, const struct memory_thread *thread,
                                  struct trace_sink sink);
