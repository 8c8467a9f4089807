/* Internal libraries: the C and C++ runtimes, the loader and their kin, whose calls are rarely what a user is after. */
#pragma once

#include "base/map.h"
#include "rewrite/program/program.h"

/* The list of internal libraries; a zeroed one is the default list. Names are borrowed. A name may be a path, or lack
 * its ".so" and version. */
struct internal_libraries {
    text_vector appended;
    text_vector removed;
    text_vector matched;         /* the appended and removed names that turned out to name a library */
    bool takes_needed;           /* what an internal library needs is internal too */
    bool is_resolved;            /* the libraries have been opened */
    VECTOR(struct image) images; /* the libraries, as the loader would find them for the first file that asks */
    size_t default_count;        /* how many of `images` are on the default list */
    VECTOR(struct image) removed_images;
};

void internal_libraries_deinit(struct internal_libraries *libraries);

/* Whether an appended or removed name has meant any library so far. */
bool library_name_has_matched(const struct internal_libraries *libraries, const char *name);

bool library_is_internal(struct internal_libraries *libraries, const struct image *image);

/* Returns an array with a flag for each of the program's functions, for the caller to free; or NULL if no flag is set.
 * A function is internal if an internal library defines it, or if only such functions use it. Without `with_defaults`,
 * only appended libraries count. */
bool *find_internal_functions(struct internal_libraries *libraries, const struct program *program,
                              const symbol_vector *symbols, bool with_defaults);
