/* The report of `graft simulate --by data`: a table of misses with a row for each owner of data, and one with a row for
 * each field. Also the names of owners, for other reports. The trace must have ended. */
#pragma once

#include "report/miss_table.h"
#include "report/simulate/data.h"

extern const char *const data_kind_names[DATA_KINDS];

/* The name of a variable, or of the function that allocated a block. The caller frees it. */
char *data_owner_name(const struct data_owner *owner);

/* The same, but a site also has its place, since one function may have several. */
char *data_owner_label(const struct data_owner *owner);

/* The place of an allocation site; NULL for any other owner. */
json_t *data_site_json(const struct data_owner *owner);

/* The name of the field at this place, which the caller frees; NULL if none is known. */
char *data_place_field(struct data_place place);

void print_data_misses(struct data_tracker *tracker, const struct machine_options *machine, size_t limit);

/* Sets the keys `data` and `data_is_complete`. */
void add_data_misses_json(json_t *object, struct data_tracker *tracker, const struct machine_options *machine,
                          size_t limit);
