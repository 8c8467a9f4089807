/* The optimizer: fills a plan with copies of functions, shortens their hot paths, and orders blocks and functions.
 *
 * These functions spread their work over threads themselves, and keep no pointer to their arguments. options.h lists
 * the passes, and passes.h declares them. */
#pragma once

#include "rewrite/layout/options.h"
#include "rewrite/plan/plan.h"
#include "rewrite/profile/profile.h"

/* The first pass. Wherever the profile saw an unresolved jump land on a label, it adds an address at or soon behind
 * that label to `profile->entries`, so that a patch there leads back into the copy. It edits the profile, so call it
 * before anything reads weights from that. */
void add_label_entries(const struct layout_options *options, struct profile *profile, const struct program *program);

/* Copies the program's functions whose indexes are in `functions`, and runs all other passes that `options` allow.
 * `plan` comes from plan_init, with room for just that many functions. */
void lay_out_with_profile(const struct layout_options *options, const struct profile *profile,
                          const index_vector *functions, struct plan *plan);

/* Copies the functions, runs no pass, and orders and splits them at random. This tests the rest of the rewriter. */
void lay_out_at_random(uint64_t seed, const index_vector *functions, struct plan *plan);
