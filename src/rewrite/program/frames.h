/* Finds and reads a file's .eh_frame. */
#pragma once

#include "binary/cfi/table.h"
#include "binary/elf/relocations.h"

/* Reads every FDE, whether .eh_frame_hdr lists it or not. The table borrows the image's bytes. */
struct error *read_eh_frame(const struct image *image, const relocation_vector *relocations, struct cfi_table *table);
