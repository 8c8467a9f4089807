/* Internal libraries: the C and C++ runtimes, the loader and their kin, whose calls are rarely what a user is after. */
#pragma once

#include "base/map.h"
#include "rewrite/program/program.h"

/* Zeroed, it is the default list. Names are borrowed, and may be paths, or lack their ".so" and version. */
struct internal_libraries {
    text_vector appended;
    text_vector removed;
    text_vector matched; /* those of both that turned out to name a library */
    bool takes_needed;
    bool is_resolved;
    VECTOR(struct image) images; /* as the loader would find them for the first file that asks */
    size_t default_count;        /* of those; the rest were appended, or are needed */
    VECTOR(struct image) removed_images;
};

void internal_libraries_deinit(struct internal_libraries *libraries);

/* Whether an appended or removed name has meant any library so far. */
bool library_name_has_matched(const struct internal_libraries *libraries, const char *name);

bool library_is_internal(struct internal_libraries *libraries, const struct image *image);

/* A flag for each function that an internal library defines, or that only such functions use; NULL if there is none.
 * Without `with_defaults`, only appended libraries count. The caller frees it. */
bool *find_internal_functions(struct internal_libraries *libraries, const struct program *program,
                              const symbol_vector *symbols, bool with_defaults);
