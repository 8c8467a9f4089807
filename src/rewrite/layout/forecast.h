/* Predicts what the rewritten file would do on the run that the profile came from, without running it. `graft
 * optimize` prints this, so that the user can tell whether to expect a gain. */
#pragma once

#include "rewrite/plan/plan.h"
#include "rewrite/profile/profile.h"

struct forecast {
    uint64_t instructions;             /* all that the profile saw run */
    uint64_t instructions_in_new_code; /* how many of them would run in copies */
    uint64_t taken_before;             /* taken jumps and branches in the original; calls and returns do not count */
    uint64_t taken_after;              /* taken jumps and branches after the rewrite, including those of the patches */
};

/* The plan must have its patches. */
struct forecast forecast_plan(const struct plan *plan, const struct profile *profile);
