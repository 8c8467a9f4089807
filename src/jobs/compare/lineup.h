/* A lineup says what a comparison compares: some paths, and for each side the files that stand in at those paths.
 *
 * Side zero has the originals, and is the old side. Each other side is a candidate, which is measured against it. */
#pragma once

#include "binary/elf/image.h"
#include "jobs/listener.h"

struct side {
    char *name;                 /* for messages */
    VECTOR(struct image) files; /* the same number on each side; those of side zero give the paths */
};

/* A zeroed lineup is empty. It needs lineup_deinit even after a failure. */
struct lineup {
    VECTOR(struct side) sides;
    char *mismatch; /* says that a candidate was made from another file than the original; or NULL */
};

/* Adds a side without files. The result is valid until another side is added. */
struct side *lineup_add_side(struct lineup *lineup, const char *name);

/* Each adds a file to a side. While an optimized file is installed at a path, the first takes the saved original, and
 * the second what is really there. */
struct error *side_add_original(struct side *side, const char *name);
struct error *side_add_candidate(struct side *side, const char *name);

/* Lines up one file against another. Warns if the other is a rewrite of something else. */
struct error *lineup_of_files(const char *original, const char *other, const struct listener *listener,
                              struct lineup *lineup);

/* Lines up a bundle's originals against its optimized files. Passes over stale and missing ones, with a warning. */
struct error *lineup_of_bundle(const char *folder, const struct listener *listener, struct lineup *lineup);

void lineup_deinit(struct lineup *lineup);
