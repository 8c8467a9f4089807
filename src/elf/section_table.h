/* The second half of image_extend: all that the loader does not read. */
#pragma once

#include "elf/extension.h"
#include "elf/room.h"

/* Appends the unloaded sections, the symbols and the section headers to `file`, and notes them in `header`.
 * `offsets` has the file offset of each new section. */
void write_section_table(const struct image *image, const struct extension *extension, const struct room *room,
                         const uint64_t *offsets, Elf64_Ehdr *header, byte_buffer *file);
