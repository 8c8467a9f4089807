/* Shortens the lists of steps that the runtime gets. Private to this folder. */
#pragma once

#include "rewrite/plan/plan.h"

/* Leaves each run the fewest steps that still touch all its pages. The runtime uses steps only to find those pages;
 * the reader gets the full lists from the module's description. */
void keep_steps_for_pages(struct plan_runtime *runtime);
