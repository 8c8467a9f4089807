/* Replays a `memory` recording: passes its records to a sink, in the caller's thread, until the sink has had enough.
 * Threads are interleaved at their time markers, in the order of time. The memory needed grows with the number of
 * threads that were alive at once, not with the length of the trace. */
#pragma once

#include "recording/memory/records.h"

/* Replays from about record number `*skip` on. It leaves out whole chunks that lie before that record, and subtracts
 * their records from `*skip`. The sink must skip the rest itself. */
struct error *trace_replay_from(struct memory_recording *recording, uint64_t *skip, struct trace_sink sink);

/* Replays one thread or, if `thread` is NULL, all. It leaves out whole chunks that end before the time `horizon`, in
 * nanoseconds since 1970. */
struct error *trace_replay_since(struct memory_recording *recording, const struct memory_thread *thread,
                                 uint64_t horizon, struct trace_sink sink);
