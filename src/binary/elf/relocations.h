/* Lists what the loader writes into an image: its RELA and packed (RELR) relocations, sorted by address. */
#pragma once

#include "binary/elf/image.h"

enum relocation_kind {
    RELOCATION_LOCAL,  /* a pointer to `target`, an address in this file */
    RELOCATION_IMPORT, /* a GOT slot, bound by name; `target` is this file's own definition, or zero */
    RELOCATION_OTHER,  /* `target` is an address that the relocation mentions, or zero */
};

struct relocation {
    uint64_t address; /* of the word that the loader writes */
    uint64_t target;
    enum relocation_kind kind;
    uint32_t symbol; /* the index in .dynsym of the symbol whose address it holds, or zero */
};

typedef VECTOR(struct relocation) relocation_vector;

struct error *image_read_relocations(const struct image *image, relocation_vector *relocations);

/* The page at which new segments may start. It can lie beyond the image's end, because eu-elflint takes a relocation to
 * write as many bytes as its symbol has, and reports a text relocation if those reach a read-only segment. */
uint64_t image_first_free_address(const struct image *image);

/* The relocation at exactly this address, or NULL. */
const struct relocation *relocation_at(const relocation_vector *relocations, uint64_t address);

/* Whether the loader writes any of these bytes. */
bool relocations_touch(const relocation_vector *relocations, uint64_t address, uint64_t size);

/* The name of the symbol that a relocation binds; "" if it has none. */
const char *import_name(const struct image *image, const struct relocation *import);
