/* Looks after ROOT/var/lib/graft: its lock, its list and its saved originals; see the header. */
#include "jobs/deploy/installer.h"

#include "base/files/access.h"
#include "base/files/file.h"
#include "base/files/rooted.h"
#include "base/files/scratch.h"
#include "base/files/version.h"
#include "base/memory.h"
#include "jobs/bundle/stored_json.h"
#include "jobs/bundle/trust.h"
#include "process/launch/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define LOCK "/lock"

enum {
    FOLDER_ATTEMPTS = 8 /* another Graft may remove the folder just as it is made */
};

/* Returns the resolved path of a folder in the root, which is made if need be; or NULL, with errno set. */
static char *make_folder(const char *root, const char *name)
{
    char *path = root_resolve(root, name);
    if (path || errno != ENOENT)
        return path;
    char *parent_name = path_folder(name);
    char *parent = make_folder(root, parent_name);
    free(parent_name);
    if (!parent)
        return NULL;
    path = text_format("%s/%s", parent, path_base_name(name));
    mode_t mask = umask(022);
    bool exists = mkdir(path, 0755) == 0 || errno == EEXIST;
    umask(mask);
    if (exists)
        error_destroy(sync_path(*parent ? parent : "/"));
    free(parent);
    free(path);
    return exists ? root_resolve(root, name) : NULL;
}

static struct error *cannot_use_folder(const char *root)
{
    if (geteuid() && errno == EACCES)
        return error_create("%s" INSTALLATIONS_FOLDER ": permission denied; run Graft as root, or use `graft run`",
                            root);
    return error_from_errno("%s" INSTALLATIONS_FOLDER ": cannot write", root);
}

/* The last uninstall removes the folder with its lock, so whoever waited for that lock must start again. */
static struct error *take_lock(struct installer *installer)
{
    for (;;) {
        free(installer->folder);
        installer->folder = NULL;
        for (uint32_t i = 0; i < FOLDER_ATTEMPTS && !installer->folder; i++)
            installer->folder = make_folder(installer->root, INSTALLATIONS_FOLDER);
        if (!installer->folder)
            return cannot_use_folder(installer->root);
        char *path = text_format("%s" LOCK, installer->folder);
        struct stat status;
        installer->lock = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
        bool is_locked = installer->lock >= 0 && TEMP_FAILURE_RETRY(flock(installer->lock, LOCK_EX)) == 0;
        struct error *error = is_locked || errno == ENOENT ? NULL : cannot_use_folder(installer->root);
        is_locked = is_locked && fstat(installer->lock, &status) == 0 && file_version(path, status.st_ino);
        free(path);
        if (is_locked)
            return NULL;
        if (installer->lock >= 0)
            close(installer->lock);
        installer->lock = -1;
        TRY(error);
    }
}

static void release(struct installer *installer)
{
    installations_deinit(&installer->installations);
    if (installer->lock >= 0)
        close(installer->lock);
    free(installer->folder);
}

struct error *installer_begin(const char *root, struct installer *installer)
{
    *installer = (struct installer){.root = root, .lock = -1};
    struct error *error = take_lock(installer);
    error = error ? error : check_folder_trusted(installer->folder);
    error = error ? error : installations_read(root, &installer->installations);
    if (error) {
        release(installer);
        return error;
    }
    scratch_sweep(installer->folder);
    vector_for_each (installation, &installer->installations)
        vector_for_each (name, &installation->names)
            remove_incoming(root, *name);
    return NULL;
}

/* The copy has no set-ID bit and no capabilities, since it stays as it is when the file gets a security update. It is
 * private if the original's folders are. */
static struct error *write_original(const struct installer *installer, const struct target *target, const char *path)
{
    struct file_output output;
    TRY(file_output_begin(path, &output));
    const int copy = fileno(output.stream);
    struct stat status = {0};
    struct error *error = error_about(path, copy_contents(target->file, copy, &target->contents));
    access_copy(target->file, copy, false);
    if (!error && (fstat(copy, &status) != 0 || fsync(copy) != 0))
        error = error_from_errno("%s: cannot write", path);
    bool is_public = root_file_is_public(installer->root, target->path);
    return file_output_end(&output, status.st_mode & (is_public ? 0755 : 0700), error);
}

struct error *installer_save_original(const struct installer *installer, const struct target *target)
{
    char *path = NULL;
    error_destroy(find_saved_original(installer->root, &target->contents, &path));
    char *folder = make_folder(installer->root, INSTALLATIONS_ORIGINALS);
    struct error *error = folder ? NULL : cannot_use_folder(installer->root);
    if (folder && !path) {
        struct sha256_text name = sha256_format(&target->contents);
        path = text_format("%s/%s", folder, name.digits);
        error = write_original(installer, target, path);
    }
    error = error ? error : sync_path(folder);
    free(folder);
    free(path);
    return error;
}

static bool is_covered(const struct installer *installer, const char *name)
{
    char *path = text_format("%s%s", installer->root, name);
    bool is_mounted = is_mount_point(path);
    free(path);
    return is_mounted;
}

struct error *installer_check_uncovered(const struct installer *installer, const text_vector *names)
{
    vector_for_each (name, names)
        if (is_covered(installer, *name))
            return error_create("%s%s: has a file mounted over it, so it cannot be replaced; run this outside any "
                                "`graft run`",
                                installer->root, *name);
    return NULL;
}

bool installation_is_live(const struct installer *installer, const struct installation *installation)
{
    vector_for_each (name, &installation->names) {
        struct target target;
        if (is_covered(installer, *name))
            return true;
        if (target_open(installer->root, *name, &target)) {
            bool is_optimized = sha256_equal(&target.contents, &installation->optimized);
            target_close(&target);
            if (is_optimized)
                return true;
        } else if (errno != ENOENT && errno != ENOTDIR && errno != ELOOP && errno != EISDIR) {
            return true;
        }
    }
    return false;
}

static bool is_version_of(const struct installer *installer, const struct sha256 *contents,
                          const struct sha256 *original)
{
    vector_for_each (installation, &installer->installations)
        if (sha256_equal(&installation->optimized, contents) && sha256_equal(&installation->original, original))
            return true;
    return sha256_equal(contents, original);
}

void installer_open_targets(const struct installer *installer, const text_vector *names, const struct sha256 *original,
                            target_vector *targets)
{
    vector_for_each (name, names) {
        struct target target;
        if (!target_open(installer->root, *name, &target))
            continue;
        if (is_version_of(installer, &target.contents, original))
            vector_push(targets, target);
        else
            target_close(&target);
    }
}

void targets_deinit(target_vector *targets)
{
    vector_for_each (target, targets)
        target_close(target);
    vector_deinit(targets);
}

static bool is_needed(const struct installer *installer, const char *name)
{
    struct sha256 hash;
    if (!sha256_parse(name, &hash))
        return name[0] != '.'; /* a hidden file is a copy that a kill cut short; any other is not Graft's */
    vector_for_each (installation, &installer->installations)
        if (sha256_equal(&installation->original, &hash))
            return true;
    return false;
}

static void remove_unneeded_originals(const struct installer *installer)
{
    text_vector names = {0};
    char *folder = root_resolve(installer->root, INSTALLATIONS_ORIGINALS);
    if (!folder)
        return;
    error_destroy(folder_list(folder, &names));
    vector_for_each (name, &names) {
        char *path = text_format("%s/%s", folder, *name);
        if (!is_needed(installer, *name))
            unlink(path);
        free(path);
    }
    if (!installer->installations.count)
        rmdir(folder);
    texts_deinit(&names);
    free(folder);
}

static void remove_folder(const struct installer *installer)
{
    char *list = text_format("%s/%s", installer->folder, path_base_name(INSTALLATIONS_LIST));
    char *lock = text_format("%s" LOCK, installer->folder);
    unlink(list);
    unlink(lock);
    rmdir(installer->folder);
    free(lock);
    free(list);
}

struct error *installer_end(struct installer *installer)
{
    installation_vector *installations = &installer->installations;
    size_t listed = installations->count;
    installations->count = 0;
    for (size_t i = 0; i < listed; i++) {
        if (installation_is_live(installer, &installations->items[i]))
            installations->items[installations->count++] = installations->items[i];
        else
            installation_deinit(&installations->items[i]);
    }
    bool has_shrunk = installations->count && installations->count < listed;
    struct error *error = has_shrunk ? installations_write(installer->root, installations) : NULL;
    remove_unneeded_originals(installer);
    if (!installations->count)
        remove_folder(installer);
    release(installer);
    return error;
}
