/* A mirror is a tree of symbolic links that lets a stand-in lie in a scratch folder and still find the files that lie
 * beside its original, as through $ORIGIN.
 *
 * Below the mirror's root, each folder on the path to the original is made anew, and filled with symbolic links to all
 * that the real folder holds. Reading and writing pass through those links. Creating, renaming and deleting a file do
 * not, so such changes are carried back to the real folders before the mirror is removed. A journal records what Graft
 * itself put there, so that the command's changes can be told apart. */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "base/vector.h"

#include <stdio.h>

/* A mirror that is being built, by one thread at a time. A zeroed one needs no mirror_deinit. */
struct mirror {
    char *root;
    FILE *journal;
    struct map linked; /* the real paths that were ever linked, by hash_of_path */
};

/* Makes an empty mirror and its journal inside `folder`. mirror_deinit frees memory only, and leaves them on disk. */
struct error *mirror_init(const char *folder, struct mirror *mirror);
void mirror_deinit(struct mirror *mirror);

/* Mirrors the folders that lead to `original`, an absolute path with no links in it, and leaves the file's own place
 * empty for the caller to fill. */
struct error *mirror_make_room(struct mirror *mirror, const char *original);

/* Records that the file now in the place of `original` is Graft's. `works_in_mirror` says that it is a program which
 * will take the mirror for its own folder. Deletions are carried back only in the folder of such a program. */
struct error *mirror_note_file(struct mirror *mirror, const char *original, bool works_in_mirror);

/* Repeats in the real folders what commands did to the mirror in `folder`, if there is one, and adds a warning for each
 * change that cannot be repeated. Returns false if the mirror still holds a file that must not be lost. */
bool mirror_carry_back(const char *folder, text_vector *warnings);
