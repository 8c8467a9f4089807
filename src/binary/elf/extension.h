/* Writes an extended file: a copy of an image with patches in its code and more segments behind it.
 *
 * The caller describes the additions in a struct extension, and calls image_extend. The old code and data keep their
 * addresses. Only notes and loader tables may move, to make room for more program headers (binary/elf/movables.h). */
#pragma once

#include "base/buffer.h"
#include "binary/elf/movables.h"
#include "binary/elf/symbols.h"

/* A loaded section to add; its name and bytes are borrowed. Sections come in address order, and each change of flags
 * starts a segment, on a new page. One segment is read-only, and grows by what image_extend moves there. Only zeroed
 * memory may follow that one, and must leave it room to grow. At most one section is of SHT_NOTE; it gets a
 * PT_NOTE too, if there is room. */
struct new_section {
    const char *name;
    uint32_t type;
    uint64_t flags;
    uint64_t alignment;
    struct span contents; /* of SHT_NOBITS, only the address and the size count */
};

/* A section to add that is not loaded. The extension owns its contents. */
struct unloaded_section {
    const char *name;
    Elf64_Shdr header;
    byte_buffer contents;
};

/* A local function symbol for new code. The extension owns its name. */
struct new_symbol {
    uint64_t address;
    uint64_t size;
    char *name;
};

/* Bytes to write over old code. */
struct patch {
    uint64_t address;
    uint8_t size;
    uint8_t bytes[7];
};

typedef VECTOR(struct patch) patch_vector;

/* All that is added to an image or replaced in it. Release it with extension_deinit. */
struct extension {
    VECTOR(struct new_section) sections; /* .eh_frame and .eh_frame_hdr supersede the old ones */
    VECTOR(struct new_symbol) symbols;
    VECTOR(struct unloaded_section) debug_sections; /* if there are any, they replace all the old ones */
    struct symbol_table debug_symbols;              /* of a debug file, for an image that has none */
    patch_vector patches;
    byte_buffer sdt_notes;           /* replaces the contents of .note.stapsdt */
    const struct movables *movables; /* what may make room for more program headers */
    bool may_cut_old_frames;         /* the old .eh_frame may leave the file; see binary/elf/old_frames.h */
    uint64_t code_alignment;         /* of the new code segment, in memory and in the file */
    uint64_t entry;                  /* replaces e_entry, unless it is zero */
    uint64_t initializer;            /* replaces DT_INIT, unless it is zero */
    bool discards_contents;   /* the bytes of `sections` are on the heap, and may be destroyed once they are copied */
    uint64_t early_resolver;  /* see binary/elf/early_resolver.h; zero for none */
    size_t early_relocations; /* how many that resolver applies itself */
};

/* Whether the section holds DWARF, indexes it, or links it to a supplementary file. */
bool section_is_debug(const struct section *section);

/* Fails if extending the file could change what it does. */
struct error *image_check_extensible(const struct image *image);

/* Writes the extended file into the empty buffer `file`. It gets a new build ID, which depends only on its contents. */
struct error *image_extend(const struct image *image, const struct extension *extension, byte_buffer *file);

void extension_deinit(struct extension *extension);
