/* Finds the unwind table, .eh_frame, in an ELF file, by the leads that binary/cfi/search.h describes. */
#pragma once

#include "binary/cfi/index.h"
#include "binary/cfi/search.h"
#include "binary/elf/image.h"

/* Where an unwinder starts to look up FDEs. Both addresses are zero if the file has no unwind table. */
struct cfi_location image_locate_eh_frame(const struct image *image);

/* The bytes of the table, for a reader of all its records; an empty span if there is none. `index` is the file's
 * .eh_frame_hdr, or empty if it has none. A file that has section headers is never searched.
 *
 * Only a section header gives the table's size, and the table need not have a terminator. So without one the span ends
 * with the last record that the index lists or, if it lists none, with the segment. */
struct span image_eh_frame_bytes(const struct image *image, const struct cfi_index *index);
