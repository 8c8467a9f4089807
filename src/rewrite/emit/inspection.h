/* The second half of the check before writing: it holds the whole output against the original.
 *
 * It must be able to disagree with the passes, so it reads the two files as a stranger would. It takes nothing from the
 * program's analysis or from the plan, other than where the patches lie. */
#pragma once

#include "base/numbers.h"
#include "binary/cfi/table.h"
#include "binary/elf/extension.h"
#include "binary/elf/relocations.h"

/* The first thing found wrong. `what` is NULL if there is none. */
struct finding {
    const char *what;
    uint64_t address;
};

struct inspection {
    const struct image *original;
    const struct image *output;
    relocation_vector relocations; /* of the original, as are the frames */
    struct cfi_table eh_frame;
    patch_vector patches; /* sorted */
};

/* Fails only if the original cannot be read. */
struct error *inspect_output(const struct image *original, const struct image *output, const patch_vector *patches,
                             struct finding *finding);

/* Each old instruction finds the same unwind rows and exception table through the new index, and no FDEs overlap that
 * did not before. */
struct finding inspect_frames(const struct inspection *inspection);

/* No patch covers a byte that a branch, a table, a note or a symbol leads to, or that an unwinder reads; and no
 * function is patched whose return addresses something holds. */
struct finding inspect_patches(const struct inspection *inspection);
