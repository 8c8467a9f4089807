/* Reads a file's unwind table, .eh_frame, for rewriting, and refuses one that a rewrite could not keep correct. */
#pragma once

#include "binary/cfi/table.h"
#include "binary/elf/relocations.h"

/* Reads every FDE, whether .eh_frame_hdr lists it or not. It is an error if the table is damaged, or if the loader
 * relocates it. The table borrows the image's bytes; the caller frees it with cfi_table_deinit. */
struct error *read_eh_frame(const struct image *image, const relocation_vector *relocations, struct cfi_table *table);
