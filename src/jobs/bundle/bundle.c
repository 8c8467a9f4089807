/* Opens a bundle and checks its files. All reads go through the folder's descriptor, and follow no link inside it. */
#include "jobs/bundle/bundle.h"

#include "base/files/hash_cache.h"
#include "base/files/rooted.h"
#include "base/files/version.h"
#include "base/memory.h"
#include "jobs/bundle/manifest.h"
#include "jobs/bundle/stored_json.h"
#include "jobs/bundle/trust.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

bool is_bundle(const char *path)
{
    struct stat status;
    char *manifest = text_format("%s/" BUNDLE_MANIFEST, path);
    bool exists = lstat(manifest, &status) == 0;
    free(manifest);
    return exists;
}

static struct error *open_folder(const char *path, struct bundle *bundle)
{
    *bundle = (struct bundle){.descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    if (bundle->descriptor < 0 && (errno == ENOENT || errno == ENOTDIR))
        return error_create("%s: %s; make a bundle with `graft optimize -o DIR -- COMMAND...`", path,
                            errno == ENOENT ? "no such folder" : "is a file, not a bundle");
    bundle->folder = bundle->descriptor < 0 ? NULL : realpath(path, NULL);
    if (bundle->folder)
        return NULL;
    struct error *error = error_from_errno("%s", path);
    if (bundle->descriptor >= 0)
        close(bundle->descriptor);
    return error;
}

/* Explains why open_beneath has just failed. */
static struct error *cannot_open(void)
{
    if (errno == ENOENT)
        return error_create("is missing; " BUNDLE_REMEDY);
    if (errno == ELOOP || errno == ENOTDIR)
        return error_create("is a symbolic link or lies behind one, which no bundle's file does; " BUNDLE_REMEDY);
    return error_from_errno("cannot read");
}

static struct error *read_manifest(const char *path, struct bundle *bundle)
{
    int descriptor = open_beneath(bundle->descriptor, BUNDLE_MANIFEST, O_RDONLY);
    if (descriptor < 0 && errno == ENOENT)
        return error_create("%s: is no bundle, as it has no " BUNDLE_MANIFEST
                            "; make one with `graft optimize -o DIR -- COMMAND...`",
                            path);
    byte_buffer bytes = {0};
    struct error *error = descriptor < 0 ? cannot_open() : stored_read(descriptor, &bytes);
    if (!error)
        error = manifest_parse(buffer_span(&bytes, 0), bundle);
    if (descriptor >= 0)
        close(descriptor);
    vector_deinit(&bytes);
    char *manifest = text_format("%s/" BUNDLE_MANIFEST, path);
    error = error_about(manifest, error);
    free(manifest);
    return error;
}

static struct error *finish_opening(const char *path, struct bundle *bundle)
{
    struct error *error = read_manifest(path, bundle);
    if (error)
        bundle_close(bundle);
    return error;
}

struct error *bundle_open(const char *path, struct bundle *bundle)
{
    TRY(open_folder(path, bundle));
    return finish_opening(path, bundle);
}

/* Whoever held the lock may have published a new folder under the same name, and then this starts again. */
struct error *bundle_open_locked(const char *path, struct bundle *bundle)
{
    TRY(open_folder(path, bundle));
    char *folder = text_copy(bundle->folder);
    struct error *error = NULL;
    for (struct stat status; !error; error = open_folder(folder, bundle)) {
        while (flock(bundle->descriptor, LOCK_EX) != 0 && errno == EINTR)
            ;
        if (fstat(bundle->descriptor, &status) != 0 || file_version(folder, status.st_ino))
            break;
        bundle_close(bundle);
    }
    free(folder);
    return error ? error : finish_opening(path, bundle);
}

void bundle_file_deinit(struct bundle_file *file)
{
    free(file->path);
    free(file->build_id);
    free(file->soname);
    free(file->profile);
}

void bundle_close(struct bundle *bundle)
{
    if (bundle->folder)
        close(bundle->descriptor);
    vector_for_each (file, &bundle->files)
        bundle_file_deinit(file);
    vector_deinit(&bundle->files);
    texts_deinit(&bundle->options);
    free(bundle->graft_version);
    free(bundle->folder);
    *bundle = (struct bundle){0};
}

char *bundle_optimized_path(const struct bundle *bundle, const struct bundle_file *file)
{
    return text_format("%s/" BUNDLE_ROOT "%s", bundle->folder, file->path);
}

char *bundle_profile_path(const struct bundle *bundle, const struct bundle_file *file)
{
    return text_format("%s/" BUNDLE_PROFILES "/%s", bundle->folder, file->profile);
}

const struct bundle_file *bundle_find(const struct bundle *bundle, const char *path)
{
    vector_for_each (file, &bundle->files)
        if (!strcmp(file->path, path))
            return file;
    return NULL;
}

/* One of a bundle's files, and what the manifest says of it. */
struct part {
    char *path;
    const struct sha256 *hash;
    uint64_t stamp;
};

static struct part optimized_part(const struct bundle *bundle, const struct bundle_file *file)
{
    return (struct part){bundle_optimized_path(bundle, file), &file->optimized, file->optimized_stamp};
}

static bool is_sound(const struct part *part, int descriptor)
{
    struct stat status;
    struct sha256 hash;
    if (part->stamp && fstat(descriptor, &status) == 0 && hash_stamp(&status, part->hash) == part->stamp)
        return true;
    return sha256_of_file_cached(descriptor, &hash) && sha256_equal(&hash, part->hash);
}

/* Opens and checks the part, and frees its path. With `may_be_private`, a file that this user may not read is no error,
 * and its descriptor is -1. */
static struct error *open_part(const struct bundle *bundle, struct part part, bool may_be_private, int *descriptor)
{
    struct error *error = NULL;
    *descriptor = open_beneath(bundle->descriptor, part.path + strlen(bundle->folder), O_RDONLY);
    if (*descriptor < 0) {
        error = may_be_private && errno == EACCES ? NULL : cannot_open();
    } else if (!is_sound(&part, *descriptor)) {
        error = error_create("is damaged: it is not the file that " BUNDLE_MANIFEST " describes; " BUNDLE_REMEDY);
        close(*descriptor);
        *descriptor = -1;
    }
    error = error_about(part.path, error);
    free(part.path);
    return error;
}

static struct error *check_part(const struct bundle *bundle, struct part part, bool may_be_private)
{
    int descriptor;
    TRY(open_part(bundle, part, may_be_private, &descriptor));
    if (descriptor >= 0)
        close(descriptor);
    return NULL;
}

struct error *bundle_open_optimized(const struct bundle *bundle, const struct bundle_file *file, int *descriptor)
{
    return open_part(bundle, optimized_part(bundle, file), false, descriptor);
}

struct error *bundle_check_contents(const struct bundle *bundle)
{
    vector_for_each (file, &bundle->files) {
        TRY(check_part(bundle, optimized_part(bundle, file), true));
        TRY(check_part(bundle, (struct part){bundle_profile_path(bundle, file), &file->profile_hash}, true));
    }
    return NULL;
}

/* A file that this user may not read matters only if it would be used. */
struct error *bundle_check(const struct bundle *bundle, const char *root)
{
    vector_for_each (file, &bundle->files) {
        char *original = text_format("%s%s", root, file->path);
        bool is_private = access(original, R_OK) != 0;
        free(original);
        TRY(check_part(bundle, optimized_part(bundle, file), is_private));
    }
    return bundle_check_trusted(bundle, root);
}
