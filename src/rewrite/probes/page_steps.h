#pragma once

#include "rewrite/plan/plan.h"

/* The runtime only wants to know which pages a segment touches. Leaves it the fewest steps that tell. */
void keep_steps_for_pages(struct plan_runtime *runtime);
