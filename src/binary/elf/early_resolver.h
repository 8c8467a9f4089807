/* Makes the loader run a function of the file before it relocates anything there.
 *
 * No ELF structure is meant for that, but glibc calls an IFUNC symbol's resolver as soon as it meets a relocation
 * against it. So the first relocation, which was `base + addend`, becomes `resolver() + addend`, and the function
 * returns the base. All other relocations, and their order, stay as they were.
 *
 * The symbol takes the place of _ITM_deregisterTMCloneTable, a weak import that the compiler's start-up code has in
 * every file and uses only if the file has transactional-memory clones. The new symbol is hidden and nameless, so no
 * lookup finds it. */
#pragma once

#include "base/buffer.h"
#include "binary/elf/image.h"

/* Whether the file has such a relocation and such a symbol. Only glibc's loader runs the resolver. */
bool can_add_early_resolver(const struct image *image);

/* Edits the finished bytes of a file for which can_add_early_resolver holds. */
struct error *add_early_resolver(uint64_t resolver, byte_buffer *file);
