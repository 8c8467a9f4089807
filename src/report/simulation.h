/* What `graft simulate` reports once a trace has run through a simulated machine: the accesses and misses of each cache
 * and TLB, and the functions and source lines that missed most. `limit` is the most rows that a table may have. The
 * caller releases JSON results. */
#pragma once

#include "report/simulate/machine.h"

#include <jansson.h>

void print_simulation(const struct machine *machine, const struct memory_recording *recording, size_t limit,
                      bool as_json);
json_t *simulation_json(const struct machine *machine, const struct memory_recording *recording, size_t limit);

/* Lists the name and shape of each cache and TLB that the machine has, in the order in which the report shows them. */
json_t *machine_levels_json(const struct machine_options *options);
