/* The report of `graft simulate --sharing`, and the note with which other reports point out false sharing. The trace
 * must have ended. `line_size` is that of the caches, and `limit` the most lines, and threads of a line, to show. */
#pragma once

#include "report/simulate/sharing.h"

#include <jansson.h>

void print_sharing(struct sharing_tracker *tracker, uint64_t line_size, size_t limit);
json_t *sharing_json(struct sharing_tracker *tracker, uint64_t line_size, size_t limit);

/* Prints nothing unless there is much false sharing. `accesses` is the count of all loads and stores. */
void print_false_sharing_note(struct sharing_tracker *tracker, uint64_t line_size, uint64_t accesses);
