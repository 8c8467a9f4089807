/* What a finished plan would do on the run that the profile came from. */
#pragma once

#include "rewrite/plan/plan.h"
#include "rewrite/profile/profile.h"

struct forecast {
    uint64_t instructions;
    uint64_t instructions_in_new_code;
    uint64_t taken_before; /* jumps and branches, not calls and returns */
    uint64_t taken_after;  /* with the jumps of the patches */
};

struct forecast forecast_plan(const struct plan *plan, const struct profile *profile);
