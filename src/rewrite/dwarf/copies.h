/* Writes the DWARF of a rewritten file, so that debuggers and profilers can show source lines for the copies.
 *
 * The original's DWARF is kept. Each of its compilation units that has copies gets a new unit beside it, which gives
 * their lines, functions and inlined calls, but no variables. The emitter says where each piece of a copy came from,
 * and the original's DWARF for that place is repeated. This all runs on one thread. */
#pragma once

#include "binary/elf/extension.h"
#include "symbolize/source.h"

/* A piece of a copy, and the original code that it stands for. */
struct copied_piece {
    struct origin_range range;
    uint64_t host; /* if Graft has inlined this code from another function, the call that it replaces; else zero */
};

struct copied_function {
    uint64_t original;                  /* the function's old address */
    uint64_t entry;                     /* the new address that every call passes, behind any entry stub */
    VECTOR(struct copied_piece) pieces; /* in the order of their addresses */
};

typedef VECTOR(struct copied_function) copied_function_vector;

/* Adds the debug sections that replace the file's own to `extension`, which must have its patches. If the original's
 * DWARF cannot be added to, this fails and leaves the extension as it was. If only some units cannot be read, it
 * adds the rest, and still returns an error that says so. */
struct error *describe_copies(struct source_map *sources, const copied_function_vector *copies,
                              struct extension *extension);
