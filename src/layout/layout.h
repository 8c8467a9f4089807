/* The passes that order and shorten a plan. */
#pragma once

#include "plan/plan.h"
#include "profile/profile.h"

/* Plans the program's functions with these numbers, in the plan's first places, and runs every pass. */
void lay_out_by_profile(const struct profile *profile, const index_vector *functions, struct plan *plan);

/* The same in random order, for testing the rewriter. */
void lay_out_at_random(uint64_t seed, const index_vector *functions, struct plan *plan);
