/* Carries out a plan. */
#pragma once

#include "rewrite/plan/plan.h"

typedef PRINTF_LIKE(1) void emit_warning(const char *format, ...);

/* Makes the whole rewritten file, and checks it against the plan. The same plan gives the same bytes. */
struct error *emit_file(const struct plan *plan, emit_warning *warn, byte_buffer *file);

/* Fails if a plan for this file may not ask for huge pages. */
struct error *check_huge_pages(const struct image *image);

typedef void block_placement(void *context, const struct plan_function *function, uint32_t block, enum part_kind part,
                             uint64_t address, uint32_t size);

/* Says where each block would lie, in each function's order, and writes nothing. */
struct error *place_blocks(const struct plan *plan, block_placement *take, void *context);
