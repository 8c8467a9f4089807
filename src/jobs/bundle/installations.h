/* What `graft install` has done to a system. It is kept in ROOT/var/lib/graft:
 *
 *     installed.json       the list of installations
 *     originals/SHA256     each replaced file, named by its hash
 *
 * An installation is listed before any file is replaced, and a package manager may overwrite a file at any time. So the
 * list says only what may be installed. What is, is always decided by the hash of the file that is there now. */
#pragma once

#include "base/error.h"
#include "base/sha256.h"
#include "base/vector.h"

#define INSTALLATIONS_FOLDER "/var/lib/graft"
#define INSTALLATIONS_LIST INSTALLATIONS_FOLDER "/installed.json"
#define INSTALLATIONS_ORIGINALS INSTALLATIONS_FOLDER "/originals"

/* One optimized file that was put in an original's place. */
struct installation {
    text_vector names; /* the file's real path in the root, and then those of its other hard links */
    char *bundle;      /* the folder that it came from */
    struct sha256 original;
    struct sha256 optimized;
};

typedef VECTOR(struct installation) installation_vector;

/* An absent list is an empty one. The vector needs installations_deinit even after a failure. */
struct error *installations_read(const char *root, installation_vector *installations);
struct error *installations_parse(struct span bytes, installation_vector *installations);
struct error *installations_write(const char *root, const installation_vector *installations);
void installations_deinit(installation_vector *installations);
void installation_deinit(struct installation *installation);

/* If `contents` is the hash of an installed file, gives the hash of its original. */
bool find_original_hash(const char *root, const struct sha256 *contents, struct sha256 *original);

/* Gives the path of the saved original with this hash, which the caller frees. Fails if that is absent or damaged. */
struct error *find_saved_original(const char *root, const struct sha256 *original, char **saved);

/* If `graft install` put the file at `path` there, gives the path of its saved original; otherwise NULL. It looks in
 * every root that the file lies in. The caller frees the result. */
struct error *find_original_of_installed(const char *path, char **saved);
