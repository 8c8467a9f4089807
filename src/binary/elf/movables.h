/* A movable is a range of a file that may be moved to make room for program headers: the interpreter's name, the
 * toolchain's notes, or one of the loader's tables.
 *
 * It may move only if it is reached through program headers or .dynamic alone, and means the same at any address. Any
 * other reference pins it in place. So does a note of an unknown kind, which may hold offsets from its own address. */
#pragma once

#include "binary/elf/old_frames.h"
#include "binary/elf/relocations.h"

struct movable {
    uint64_t address;
    uint64_t size;
    bool is_table;          /* found through .dynamic; the others are found through program headers */
    bool is_estimated;      /* no header gives its size, so something else may share the range */
    bool is_foreign;        /* it has a note of an unknown kind */
    _Atomic bool is_pinned; /* it must stay where it is */
};

struct movables {
    const struct image *image;
    VECTOR(struct movable) list; /* sorted, and disjoint */
    struct movable *build_id;    /* the whole note, which also lies in `list`; its size may be zero */
    struct old_frames *frames;   /* they do not move, but the same references keep them in the file */
    uint64_t start;              /* `start` and `size` give a range that holds all the movables */
    uint64_t size;
    uint64_t got_address; /* the GOT, from which large-model code measures its addresses */
};

/* Finds the movables, and pins those that relocations, exported symbols or data refer to. The caller then reports the
 * references that code makes. The image must outlive the result. */
void movables_init(const struct image *image, const relocation_vector *relocations, struct movables *movables);
void movables_deinit(struct movables *movables);

/* Reports that the instruction at `source` refers to `address`. Any thread may call this. */
void movables_note_address(const struct movables *movables, uint64_t source, uint64_t address);

/* Reports that the instruction at `source` has a constant operand, which may be an absolute address or an offset from
 * the GOT. Any thread may call this. */
void movables_note_constant(const struct movables *movables, uint64_t source, uint64_t constant);

/* Whether a dynamic tag gives the address of a table that may move. */
bool tag_is_movable(int64_t tag);
