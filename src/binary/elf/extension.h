/* Writes a copy of an image with more segments behind it. Everything that was loaded keeps its address. */
#pragma once

#include "base/buffer.h"
#include "binary/elf/movables.h"
#include "binary/elf/symbols.h"

/* Sections come in address order. Each change of flags starts a segment, on a new page. One segment is read-only, and
 * grows by what image_extend moves there. Only zeroed memory may follow it, at a distance. */
struct new_section {
    const char *name;
    uint32_t type;
    uint64_t flags;
    uint64_t alignment;
    struct span contents; /* of SHT_NOBITS, only the address and the size count */
};

struct unloaded_section {
    const char *name;
    Elf64_Shdr header;
    byte_buffer contents;
};

struct new_symbol {
    uint64_t address;
    uint64_t size;
    char *name;
};

/* Bytes to put over old code. */
struct patch {
    uint64_t address;
    uint8_t size;
    uint8_t bytes[7];
};

typedef VECTOR(struct patch) patch_vector;

struct extension {
    VECTOR(struct new_section) sections; /* .eh_frame and .eh_frame_hdr supersede the old ones */
    VECTOR(struct new_symbol) symbols;
    VECTOR(struct unloaded_section) debug_sections; /* if there are any, they replace all the old ones */
    struct symbol_table debug_symbols;              /* of a debug file, for an image that has none */
    patch_vector patches;
    byte_buffer sdt_notes;           /* replaces the old section's contents */
    const struct movables *movables; /* what may make room for more program headers */
    uint64_t code_alignment;         /* of its segment, in memory and in the file */
    uint64_t entry;                  /* these two replace the old ones, unless they are zero */
    uint64_t initializer;
};

/* Whether it holds or indexes DWARF, or links that to a supplement. */
bool section_is_debug(const struct section *section);

/* Fails if extending the file could change what it does. */
struct error *image_check_extensible(const struct image *image);

/* The result has a new build ID, which depends only on its contents. */
struct error *image_extend(const struct image *image, const struct extension *extension, byte_buffer *file);

void extension_deinit(struct extension *extension);
