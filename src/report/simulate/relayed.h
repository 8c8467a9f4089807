/* Moves a sink of records, or an observer of the machine, into a thread of its own. There it may read nothing that
 * decoding changes. Both end with relay_finish. */
#pragma once

#include "base/threads/relay.h"
#include "report/simulate/misses.h"

/* Starts the relay, and returns the sink that feeds it. `sink` must outlive the relay, and cannot stop the replay. */
struct trace_sink relayed_sink(struct trace_sink *sink, struct relay *relay);

/* The same for an observer, which may not read the machine either, and gets no physical addresses. */
struct machine_observer relayed_observer(struct machine_observer *observer, struct relay *relay);
