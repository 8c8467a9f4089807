/* Gives a system's file new contents. Each of its names holds the whole old file or the whole new one at every moment,
 * also after a kill or a power cut, and running programs keep the old one. The new file has the old one's owner, mode,
 * modification time, capabilities and other extended attributes. */
#pragma once

#include "base/error.h"
#include "base/sha256.h"
#include "base/vector.h"

/* One name of a file, and what it held when it was opened. */
struct target {
    char *path; /* on this machine */
    int folder; /* opened without following a link, so that nobody can lead it out of the root */
    int file;
    struct sha256 contents;
};

typedef VECTOR(struct target) target_vector;

/* Opens and hashes the regular file at the real path `name`. Returns false, with errno set, if that fails. */
bool target_open(const char *root, const char *name, struct target *target);
void target_close(struct target *target);

/* Makes all targets links to one file, with the contents of the open file `source`, whose hash must be `wanted`. A
 * target that somebody has changed since it was opened is left as it is, which is an error. */
struct error *replace_targets(const target_vector *targets, int source, const struct sha256 *wanted);

/* Removes what a killed replace_targets may have left beside the file with this name. */
void remove_incoming(const char *root, const char *name);

/* Copies an open file into an empty one, and checks that the copy's hash is `wanted`. */
struct error *copy_contents(int source, int copy, const struct sha256 *wanted);
