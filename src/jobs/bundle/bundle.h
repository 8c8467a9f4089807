/* A bundle is a folder with an application's optimized files, each of which is used at its original's path:
 *
 *     bundle.json    the manifest: the options, and what is known of each file
 *     root/PATH      the optimized files
 *     profiles/      a saved profile for each, from which a later build can be optimized
 *     run.so         the library that `graft run` gives the loader where it can write no copy of its own
 *
 * This header reads one. state.h compares it with the files on a system, and draft.h writes one. docs/formats.md has
 * the format. */
#pragma once

#include "base/error.h"
#include "base/sha256.h"
#include "base/vector.h"

#define BUNDLE_MANIFEST "bundle.json"
#define BUNDLE_ROOT "root"
#define BUNDLE_PROFILES "profiles"
#define BUNDLE_LIBRARY "run.so"

struct bundle_file {
    char *path;     /* of the original; absolute, and without symbolic links when the bundle was made */
    char *build_id; /* of the original, in hexadecimal; "" if it has none */
    char *soname;   /* or NULL */
    char *profile;  /* the profile's name in profiles/ */
    struct sha256 original;
    struct sha256 optimized;
    struct sha256 profile_hash;
    uint64_t stamp;           /* spares hashing the original while it is untouched (base/files/hash_cache.h); or zero */
    uint64_t optimized_stamp; /* the same for the optimized file */
    double share;             /* of the training run's CPU time, from 0 to 1 */
};

struct bundle {
    char *folder;   /* absolute, and without symbolic links */
    int descriptor; /* of the folder; valid only if `folder` is set */
    char *graft_version;
    text_vector options; /* as on a command line: "--huge-pages", "--disable-pass=inlining" */
    VECTOR(struct bundle_file) files;
};

/* Whether `path` is a folder with a manifest, be that sound or not. */
bool is_bundle(const char *path);

/* Reads and validates the manifest. It does not look at the other files; bundle_check does. On failure the bundle is
 * left zeroed, and closing it does no harm. */
struct error *bundle_open(const char *path, struct bundle *bundle);

/* As bundle_open, but first waits until no other Graft has the bundle open in this way. */
struct error *bundle_open_locked(const char *path, struct bundle *bundle);
void bundle_close(struct bundle *bundle);
void bundle_file_deinit(struct bundle_file *file);

/* Fails if an optimized file is absent or changed, or lies behind a symbolic link. For root, it also fails if another
 * user could change the bundle. `root` is the folder that stands for /, or "". Only the first check of a file reads
 * it; later ones cost a few system calls. */
struct error *bundle_check(const struct bundle *bundle, const char *root);

/* Fails if an optimized file or a profile is absent or changed. It asks nothing about owners, and passes over a file
 * that is private to another user. */
struct error *bundle_check_contents(const struct bundle *bundle);

/* Opens an optimized file for reading, and checks its hash. */
struct error *bundle_open_optimized(const struct bundle *bundle, const struct bundle_file *file, int *descriptor);

/* Where the file's optimized version and its profile lie. The caller frees the results. */
char *bundle_optimized_path(const struct bundle *bundle, const struct bundle_file *file);
char *bundle_profile_path(const struct bundle *bundle, const struct bundle_file *file);

/* The entry for the original at this path, or NULL. */
const struct bundle_file *bundle_find(const struct bundle *bundle, const char *path);
