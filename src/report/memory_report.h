/* What `graft report` says of a `memory` recording: totals, footprint, reuse distances, opcodes, threads and functions.
 * Each function replays the whole trace once. `limit` is the most rows that a table may have. */
#pragma once

#include "recording/memory/memory.h"

#include <jansson.h>

struct error *print_memory_report(struct memory_recording *recording, size_t limit, bool as_json);

/* Gives the object that print_memory_report would print as JSON. The caller releases it. */
struct error *memory_report_json(struct memory_recording *recording, size_t limit, json_t **json);
