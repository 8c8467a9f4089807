/* The passes that lay_out_with_profile runs, in their order. Private to this folder. The bypass of the PLT is in
 * rewrite/plan/imports.h, since instrumenting uses it too.
 *
 * A pass edits planned copies and keeps their counts up to date for the passes behind it. One that takes a single
 * function runs on many threads at once, and changes no other function. To add a pass, declare it here, name it in
 * options.h and options.c, call it from layout.c, and give it a test in tests/passes/. */
#pragma once

#include "rewrite/layout/layout.h"
#include "rewrite/plan/guards.h"
#include "rewrite/plan/imports.h"

struct inline_body;

/* What the passes share, for the length of one lay_out_with_profile. */
struct layout {
    const struct layout_options *options;
    const struct profile *profile;
    const index_vector *functions; /* for each copy, the index of its function in the program */
    struct plan *plan;
    struct map numbers;      /* the index of each copy in the plan, by its function's address */
    struct map import_calls; /* how often each function was called through its GOT slot, by its address */
    struct imports imports;
    struct inline_body **bodies; /* for each copy, what callers may inline; NULL where that does not pay */
    uint64_t hot_count;          /* a block that ran less often is warm */
};

/* Whether it pays to add `size` bytes of hot code so as to save `saved` taken branches. */
bool pays_for_bytes(const struct layout *layout, double saved, uint32_t size);

/* About how many bytes the block will take. */
uint32_t estimate_block_size(const struct plan_function *function, const struct plan_block *block);

/* Puts guards before an indirect call, tail call or computed goto, which lead to the copies of its usual targets. */
void promote_indirect_branches(const struct layout *layout, const struct graph *graph, struct plan_function *function);

/* Leads the edges to blocks that never ran into the original, and asks for patches that lead back into the copy. */
void trim_cold_blocks(const struct layout *layout, const struct graph *graph, struct plan_function *function);

/* Tests for the usual cases of a switch before its table is used. */
void peel_hot_cases(const struct layout *layout, struct plan_function *function);

/* Sends each edge that leads to a lone jump straight to that jump's target. This also makes conditional tail calls. */
void thread_jumps(struct plan_function *function);

/* Inlining has three steps, each of which must be done for all functions before the next starts. The first takes a
 * snapshot of the blocks that callers may inline, and returns NULL if there are none worth it. */
struct inline_body *inline_body_create(const struct layout *layout, struct plan_function *function);

/* Replaces the function's hot calls by their callees' bodies, where that pays. */
void inline_calls(const struct layout *layout, struct plan_function *function);

/* Frees the body, which may be NULL, and takes the calls that were inlined out of the function's counts. */
void inline_body_destroy(struct inline_body *body, struct plan_function *function);

/* Sorts the blocks into the hot, the warm and the cold part. Unless PASS_BLOCK_ORDER is disabled, it orders the hot
 * part and the warm part by ExtTSP. */
void order_blocks(const struct layout *layout, struct plan_function *function);

/* Replaces a hot jump to a short block by a duplicate of that block. */
void duplicate_tails(const struct layout *layout, struct plan_function *function);

/* Takes the blocks that nothing leads to out of the order. This comes last, since the other passes expect each block
 * to have a position. */
void drop_unreachable_blocks(struct plan_function *function);

/* Puts callers near their callees, and the hottest code first. */
void order_functions(const struct layout *layout);
