/* The passes that order a plan. */
#pragma once

#include "plan/plan.h"
#include "profile/profile.h"

/* Orders the blocks that ran by ExtTSP, and sends the others to the cold part. */
void order_blocks(struct plan_function *function);

/* Puts callers near their callees, and the hottest code first. */
void order_functions(struct plan *plan, const struct profile *profile);

/* Random orders, for testing the rewriter. */
void shuffle_blocks(struct plan_function *function, uint64_t seed);
void shuffle_functions(struct plan *plan, uint64_t seed);

/* About how many bytes the block will take. */
uint32_t estimate_block_size(const struct plan_function *function, const struct plan_block *block);
