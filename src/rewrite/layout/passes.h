/* The passes of lay_out_by_profile, in order. Private to this folder. Those that take one function are safe beside
 * other functions. */
#pragma once

#include "rewrite/layout/layout.h"
#include "rewrite/plan/guards.h"
#include "rewrite/plan/imports.h"

struct inline_body;

struct layout {
    const struct layout_options *options;
    const struct profile *profile;
    const index_vector *functions;
    struct plan *plan;
    struct map numbers;      /* of the plan's functions, by address */
    struct map import_calls; /* how often, by the callee's address */
    struct imports imports;
    struct inline_body **bodies; /* by function; NULL where inlining does not pay */
    uint64_t hot_count;          /* a block that ran less often is warm */
};

/* Whether it pays to add `size` bytes of hot code so as to save `saved` taken branches. */
bool pays_for_bytes(const struct layout *layout, double saved, uint32_t size);

/* About how many bytes the block will take. */
uint32_t estimate_block_size(const struct plan_function *function, const struct plan_block *block);

/* Compares a pointer with its usual values, and calls their copies directly. */
void promote_indirect_branches(const struct layout *layout, const struct graph *graph, struct plan_function *function);

/* Tests for the usual cases of a switch before its table is used. */
void peel_hot_cases(const struct layout *layout, struct plan_function *function);

/* Sends what leads to a lone jump straight on, which also makes conditional tail calls. */
void thread_jumps(struct plan_function *function);

/* The part of the function that callers may take over, or NULL. Release it with inline_body_destroy. */
struct inline_body *inline_body_create(const struct layout *layout, struct plan_function *function);
void inline_calls(const struct layout *layout, struct plan_function *function);

/* Takes what callers now run themselves out of the function's counts. */
void inline_body_destroy(struct inline_body *body, struct plan_function *function);

/* Orders the hot blocks and the warm ones by ExtTSP, and sends those that never ran to the cold part. */
void order_blocks(const struct layout *layout, struct plan_function *function);

/* Replaces a hot jump to a short block by a copy of that block. */
void duplicate_tails(const struct layout *layout, struct plan_function *function);

/* Puts callers near their callees, and the hottest code first. */
void order_functions(const struct layout *layout);
