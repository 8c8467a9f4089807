/* Debug information for a rewritten file: the original's, with one more unit for each of its units that has copies.
 * Those give lines, functions and inlined calls, but no variables. */
#pragma once

#include "binary/elf/extension.h"
#include "symbolize/source.h"

/* A run of a copy. With a `host`, it is another function's code, which Graft has inlined at that call. */
struct copied_piece {
    struct origin_range range;
    uint64_t host;
};

struct copied_function {
    uint64_t original;
    uint64_t entry;                     /* where every call passes */
    VECTOR(struct copied_piece) pieces; /* in the order of their addresses */
};

typedef VECTOR(struct copied_function) copied_function_vector;

/* Gives the extension, which must have its patches, the debug sections that replace the file's own. Fails, and leaves
 * it as it was, if the sources have DWARF that cannot be added to. If only some units cannot be read, it gives the
 * rest, and an error that says so. */
struct error *describe_copies(struct source_map *sources, const copied_function_vector *copies,
                              struct extension *extension);
