/* Runs the optimizer on a recording without writing its result, to show where the code would go. */
#pragma once

#include "jobs/read/recordings.h"
#include "report/page/heat_map.h"

/* For one module of a `counts` recording. What keeps the optimizer from it becomes the layout's obstacle. */
void new_layout_init(const struct recording_source *source, const struct module *module, struct new_layout *layout);
void new_layout_deinit(struct new_layout *layout);
