/* Carries a saved profile over to another build of its program, which may be stripped.
 *
 * Functions are matched first, and then the blocks within each pair. Matched blocks keep their counts, and flow
 * inference fills the gaps between them. The result is a profile like any other: it decides only what moves and in
 * which order, so a wrong match can cost speed, but never correctness. */
#pragma once

#include "rewrite/profile/saved/saved_profile.h"

/* Adds the carried counts to `profile`. Returns the share, from 0 to 1, of the saved profile's executed instructions
 * that lie in blocks which were matched. */
double profile_add_stale(struct profile *profile, const struct saved_profile *saved, const struct program *program);
