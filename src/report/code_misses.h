/* Attributes the misses of a simulated machine to the code that had them. The tables point into the recording, come
 * sorted, and need miss_table_deinit. */
#pragma once

#include "report/miss_table.h"

struct miss_table misses_by_function(const struct machine *machine, const struct memory_recording *recording);

/* Code that has no source lines is left out. */
struct miss_table misses_by_line(const struct machine *machine, const struct memory_recording *recording);

/* With `only_without_lines`, the table has just what misses_by_line leaves out. */
struct miss_table misses_by_instruction(const struct machine *machine, const struct memory_recording *recording,
                                        bool only_without_lines);
