/* The second half of the check before writing, which compares the whole output with the original. verify.c is the
 * first.
 *
 * It is there to catch mistakes of the analysis, so it must be able to disagree with that. It therefore reads both
 * files afresh, and takes nothing from the program or the plan but where the patches lie. */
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

/* What the parts of the inspection share, for the length of one inspect_output. */
struct inspection {
    const struct image *original;
    const struct image *output;
    relocation_vector relocations; /* of the original */
    struct cfi_table eh_frame;     /* of the original */
    patch_vector patches;          /* sorted by address */
};

/* Sets `finding` to the first thing that is wrong with the output. Returns an error only if the original cannot be
 * read. */
struct error *inspect_output(const struct image *original, const struct image *output, const patch_vector *patches,
                             struct finding *finding);

/* Whether the original loads this address, and the output does not. */
bool is_gone(const struct inspection *inspection, uint64_t address);

/* Checks that each old instruction finds the same unwind rows and exception table through the new index, and that no
 * FDEs overlap that did not before. */
struct finding inspect_fdes(const struct inspection *inspection);

/* Checks that no patch covers a byte that a branch, a table, a note or a symbol leads to, or that an unwinder reads;
 * and that no function has moved if the file holds one of its return addresses. */
struct finding inspect_patches(const struct inspection *inspection);
