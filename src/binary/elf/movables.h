/* The parts of a file that may be moved to make room for program headers: the interpreter's name, the toolchain's
 * notes, and the loader's tables.
 *
 * A part may move only if it is reached through program headers or .dynamic alone, and means the same anywhere. Any
 * other reference to it pins it. So does a note of an unknown kind, which may hold offsets from its own address. */
#pragma once

#include "binary/elf/relocations.h"

struct movable {
    uint64_t address;
    uint64_t size;
    bool is_table;     /* found through .dynamic; the others are found through program headers */
    bool is_estimated; /* no header gives its size, so something else may share the range */
    bool is_foreign;   /* it has a note of an unknown kind */
    _Atomic bool is_pinned;
};

struct movables {
    const struct image *image;
    VECTOR(struct movable) parts; /* sorted, and disjoint */
    struct movable *build_id;     /* the whole note, which also lies in one of the parts; its size may be zero */
    uint64_t start;               /* this range holds all of them */
    uint64_t size;
    uint64_t offset_table; /* the GOT, from which large-model code measures its addresses */
};

/* Finds the parts, and pins those that relocations, exported symbols or data refer to. The caller then reports the
 * references that code makes. */
void movables_init(const struct image *image, const relocation_vector *relocations, struct movables *movables);
void movables_deinit(struct movables *movables);

/* The instruction at `source` has this address, or this constant, as an operand. Any thread may call these. */
void movables_note_address(const struct movables *movables, uint64_t source, uint64_t address);
void movables_note_constant(const struct movables *movables, uint64_t source, uint64_t constant);

/* Whether a dynamic tag gives the address of a table that may move. */
bool tag_is_movable(int64_t tag);
