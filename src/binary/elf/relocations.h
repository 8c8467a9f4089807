/* What the loader writes into the image: RELA and packed (RELR) relocations, in one sorted list. */
#pragma once

#include "binary/elf/image.h"

enum relocation_kind {
    RELOCATION_LOCAL,  /* the slot holds `target`, an address in this file */
    RELOCATION_IMPORT, /* a GOT slot, bound by name; `target` is this file's own definition, or zero */
    RELOCATION_OTHER,  /* `target` is an address that the relocation mentions, or zero */
};

struct relocation {
    uint64_t address;
    uint64_t target;
    enum relocation_kind kind;
    uint32_t symbol; /* the number in the dynamic table of the symbol whose address it holds, or zero */
};

typedef VECTOR(struct relocation) relocation_vector;

struct error *image_read_relocations(const struct image *image, relocation_vector *relocations);

/* Where new segments may start. eu-elflint takes a relocation to write as many bytes as its symbol has, and reports a
 * text relocation if those reach a read-only segment. */
uint64_t image_first_free_address(const struct image *image);

/* The relocation of exactly this slot, or NULL. */
const struct relocation *relocation_at(const relocation_vector *relocations, uint64_t address);

/* Whether the loader writes any of these bytes. */
bool relocations_touch(const relocation_vector *relocations, uint64_t address, uint64_t size);

const char *import_name(const struct image *image, const struct relocation *import);
