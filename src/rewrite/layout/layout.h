/* The passes that order and shorten a plan. */
#pragma once

#include "rewrite/plan/plan.h"
#include "rewrite/profile/profile.h"

/* Gives a function an entry at or soon behind each label that an unresolved jump was seen to go to. Comes first. */
void make_labels_entries(struct profile *profile, const struct program *program);

/* Plans the program's functions with these numbers, in the plan's first places, and runs every pass. */
void lay_out_by_profile(const struct profile *profile, const index_vector *functions, struct plan *plan);

/* The same in random order, for testing the rewriter. */
void lay_out_at_random(uint64_t seed, const index_vector *functions, struct plan *plan);
