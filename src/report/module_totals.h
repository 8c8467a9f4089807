/* What `graft report --by module` says of a recording that has no stacks: the figures of its functions, added up for
 * each file. */
#pragma once

#include <jansson.h>

/* Takes the JSON of a report with all its `functions`, and adds `modules`: a row for each file, with the sum of each
 * number in its functions' rows. The most `instructions` come first. Then cuts both lists to `limit` rows. Returns how
 * many modules there were. */
size_t add_module_totals(json_t *report, size_t limit);

/* Prints the report's `modules`, of which there were `count`. */
void print_module_totals(const json_t *report, size_t count);
