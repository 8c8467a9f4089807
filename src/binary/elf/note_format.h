/* Reads ELF notes. Each is a header, an owner's name and the contents, with padding after the name and the contents.
 * Freestanding. */
#pragma once

#include "base/cursor.h"
#include "base/numbers.h"

#include <elf.h>

/* Takes `size` bytes, and skips the padding behind them. */
static inline struct span note_take_padded(struct cursor *notes, uint64_t size, uint64_t alignment)
{
    struct span taken = cursor_take(notes, size);
    cursor_take(notes, min_u64(align_up(notes->offset, alignment) - notes->offset, cursor_remaining(notes)));
    return taken;
}

static inline bool note_has_owner(struct span name, const char *owner)
{
    for (size_t i = 0; i < name.size && name.bytes[i] == (uint8_t)owner[i]; i++)
        if (!owner[i])
            return true;
    return false;
}

/* Steps to the next note of this owner and type, and gives its contents. Returns false if there is none. */
static inline bool notes_next(struct cursor *notes, uint64_t alignment, const char *owner, uint32_t type,
                              struct span *contents)
{
    for (Elf64_Nhdr header; cursor_read(notes, &header, sizeof header);) {
        struct span name = note_take_padded(notes, header.n_namesz, alignment);
        *contents = note_take_padded(notes, header.n_descsz, alignment);
        if (!notes->failed && header.n_type == type && note_has_owner(name, owner))
            return true;
    }
    return false;
}

/* The contents of the first note of this owner and type; empty if there is none. `alignment` is that of the segment or
 * section that holds the notes. */
static inline struct span notes_find(struct span notes, uint64_t alignment, const char *owner, uint32_t type)
{
    struct cursor cursor = cursor_over(notes);
    struct span contents;
    return notes_next(&cursor, alignment == 8 ? 8 : 4, owner, type, &contents) ? contents : (struct span){0};
}
