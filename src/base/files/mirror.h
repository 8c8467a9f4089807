/* A mirror lets a file stand in another folder as if it stood in its own.
 *
 * Below the mirror's root, each folder on the way to the file is made anew, and filled with symbolic links to all that
 * the real one holds. Reading and writing pass through those links. Making, renaming and deleting a file do not, so
 * they are carried back to the real folders before the mirror is removed. A journal says what Graft itself put there.
 */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "base/vector.h"

#include <stdio.h>

/* A zeroed one needs no mirror_deinit. */
struct mirror {
    char *root;
    FILE *journal;
    struct map linked; /* by the hash of a real path */
};

/* The mirror and its journal are made inside `folder`. */
struct error *mirror_init(const char *folder, struct mirror *mirror);
void mirror_deinit(struct mirror *mirror);

/* Makes the folders that lead to `original`, an absolute path with no links in it, and leaves its own place empty. */
struct error *mirror_make_room(struct mirror *mirror, const char *original);

/* Notes that the file now in that place is Graft's. Deletions are carried back only beside a program that
 * takes the mirror for its own folder. */
struct error *mirror_note_file(struct mirror *mirror, const char *original, bool works_in_mirror);

/* Carries back what was done to the mirror in `folder`, if there is one, and adds a warning for each thing that cannot
 * be. Returns false if the mirror still holds a file that must not be lost. */
bool mirror_carry_back(const char *folder, text_vector *warnings);
