/* Hashes what a profile says, apart from the form in which it came. A training run, its recording and its saved profile
 * so have one and the same hash. */
#pragma once

#include "base/sha256.h"
#include "rewrite/profile/profile.h"

/* The SHA-256 of the profile's canonical form, which docs/security.md describes. Outputs hold this hash, so the form
 * must not change. */
struct sha256 profile_digest(const struct profile *profile);
