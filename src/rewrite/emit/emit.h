/* Turns a finished plan into the bytes of the rewritten file.
 *
 * The emitter gives every block an address, encodes the code, and writes the jump tables, unwind tables, symbols and
 * debug information that go with it. Then it reads its own output back and checks it. It never changes the plan, and
 * spreads its work over threads itself. emitter.h lists the steps. */
#pragma once

#include "rewrite/plan/plan.h"

/* Tells the user of something that does not stop the rewrite. */
typedef PRINTF_LIKE(1) void emit_warning(const char *format, ...);

/* Makes the whole rewritten file in `file`, which the caller frees, and checks it against the plan and the original.
 * The same plan always gives the same bytes. */
struct error *emit_file(const struct plan *plan, emit_warning *warn, byte_buffer *file);

/* As emit_file, and also gives the address of the runtime's configuration. */
struct error *emit_recording_file(const struct plan *plan, emit_warning *warn, byte_buffer *file, uint64_t *config);

/* Whether the file has an entry point or a DT_INIT function, before which the start-up code for huge pages can run. */
bool can_run_startup_code(const struct image *image);

/* Receives the part, the address and the size that one block of a copy would have. */
typedef void block_placement(void *context, const struct plan_function *function, uint32_t block, enum part_kind part,
                             uint64_t address, uint32_t size);

/* Calls `take` for each block of each copy, in their order, and writes nothing. */
struct error *place_blocks(const struct plan *plan, block_placement *take, void *context);
