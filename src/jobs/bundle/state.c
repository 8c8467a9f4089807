/* Decides a file's state by the hash of what is at its path. A build ID would not do, since a patched file keeps it. */
#include "jobs/bundle/state.h"

#include "base/files/hash_cache.h"
#include "base/files/rooted.h"
#include "base/memory.h"
#include "jobs/bundle/installations.h"
#include "process/launch/mounts.h"

#include <errno.h>

const char *file_state_name(enum file_state state)
{
    static const char *const names[] = {[FILE_CURRENT] = "current", [FILE_STALE] = "stale", [FILE_MISSING] = "missing"};
    return names[state];
}

static struct file_status status_at(const struct bundle_file *file, const char *root, const char *place)
{
    const struct file_status unreadable = {.state = FILE_STALE, .is_unreadable = true};
    struct stat status;
    struct sha256 contents;
    struct sha256 original;
    if (!place || stat(place, &status) != 0)
        return errno == EACCES ? unreadable : (struct file_status){.state = FILE_MISSING};
    if (!S_ISREG(status.st_mode))
        return (struct file_status){.state = FILE_MISSING};
    if (file->stamp && file->stamp == hash_stamp(&status, &file->original))
        return (struct file_status){.state = FILE_CURRENT};
    if (!sha256_of_path_cached(place, &contents))
        return unreadable;
    if (sha256_equal(&contents, &file->optimized)) {
        bool is_covered = is_mount_point(place);
        return (struct file_status){.state = FILE_CURRENT, .is_installed = !is_covered, .is_covered = is_covered};
    }
    bool is_current = sha256_equal(&contents, &file->original) ||
                      (find_original_hash(root, &contents, &original) && sha256_equal(&original, &file->original));
    return (struct file_status){.state = is_current ? FILE_CURRENT : FILE_STALE};
}

struct file_status bundle_file_status(const struct bundle_file *file, const char *root)
{
    char *place = *root ? root_resolve(root, file->path) : text_copy(file->path);
    struct file_status status = status_at(file, root, place);
    free(place);
    return status;
}
