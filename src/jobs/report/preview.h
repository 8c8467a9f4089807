/* Runs the optimizer on a recording without writing its result, to show where the code would go. */
#pragma once

#include "jobs/read/recordings.h"
#include "report/page/heat_map.h"

/* Plans the layout of one module of a `counts` recording. If the optimizer fails, its error becomes the layout's
 * `obstacle`. */
void new_layout_init(const struct recording_source *source, const struct module *module, struct new_layout *layout);
void new_layout_deinit(struct new_layout *layout);
