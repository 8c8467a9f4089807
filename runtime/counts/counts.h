/* The runtime that counts. Probes increment counters in the module's memory, at addresses that Graft has fixed. When
 * the gate first opens, the runtime maps a counter file of the recording over that memory, so counts go straight
 * into the file and a kill loses nothing.
 *
 * A counter file belongs to one living process at a time. A later process takes it over and adds to its counts, so a
 * recording has only as many as there were processes at once. src/recording/format.h has the layout. */
#pragma once

#include "../runtime.h"

static inline struct counter_file_header *own_counter_file(void)
{
    return config_place(graft_config.memory + RUNTIME_COUNTER_FILE_OFFSET);
}

/* Counts one pair of indirect branch and target; `key` is that of struct target_entry. helpers.S calls it on the
 * program's stack, so it takes no lock. */
void add_target(uint64_t key);
