/* Makes the loader run a function of the file before it relocates anything there.
 *
 * No ELF structure is meant for that, but glibc calls an IFUNC symbol's resolver as soon as it meets a relocation
 * against it. So the table's first relocation, which was `base + addend`, becomes `resolver() + addend`, and the
 * function returns the base. The table may also be made to start later, if the function applies the relative
 * relocations before that place itself. All relocations are still applied in their old order.
 *
 * The symbol takes the place of _ITM_deregisterTMCloneTable, a weak import that the compiler's start-up code has in
 * every file and uses only if the file has transactional-memory clones. The new symbol is hidden and nameless, so no
 * lookup finds it. */
#pragma once

#include "base/buffer.h"
#include "binary/elf/image.h"

/* Whether the file has such a relocation and such a symbol. Only glibc's loader runs the resolver. */
bool can_add_early_resolver(const struct image *image);

/* The relative relocations that open a file's table, in a sixth of the room, for the resolver to apply. */
struct packed_relocations {
    size_t count;
    uint64_t first_word;    /* the address that the first bitmap's lowest bit stands for */
    address_vector bitmaps; /* a bit for each word, which is set if the word is relocated */
    index_vector addends;   /* one for each set bit */
};

/* Packs as many as can be, but leaves at least one for the resolver's own relocation. The caller frees the vectors. */
struct packed_relocations pack_relocations(const struct image *image);

/* Edits the finished bytes of a file for which can_add_early_resolver holds. The loader will not see the first
 * `skipped` relocations. */
struct error *add_early_resolver(uint64_t resolver, size_t skipped, byte_buffer *file);
