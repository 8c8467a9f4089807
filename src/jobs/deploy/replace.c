/* Prepares the new file beside each target, and renames it into place; see the header. */
#include "jobs/deploy/replace.h"

#include "base/files/access.h"
#include "base/files/hash_cache.h"
#include "base/files/path.h"
#include "base/files/rooted.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <unistd.h>

/* The new file's name until it is complete. ldconfig passes over it, as it does not start with "lib". One name will do,
 * since only one Graft at a time changes a system. */
#define INCOMING ".graft-incoming"

static int open_folder_of(const char *root, const char *name)
{
    char *folder_name = path_folder(name);
    int top = open(*root ? root : "/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    int folder = top < 0 ? -1 : open_beneath(top, folder_name, O_RDONLY | O_DIRECTORY);
    if (top >= 0)
        close(top);
    free(folder_name);
    return folder;
}

bool target_open(const char *root, const char *name, struct target *target)
{
    *target = (struct target){.path = text_format("%s%s", root, name), .folder = open_folder_of(root, name)};
    target->file = target->folder < 0 ? -1 : open_beneath(target->folder, path_base_name(name), O_RDONLY);
    if (target->file >= 0 && sha256_of_file_cached(target->file, &target->contents))
        return true;
    target_close(target);
    return false;
}

void target_close(struct target *target)
{
    if (target->file >= 0)
        close(target->file);
    if (target->folder >= 0)
        close(target->folder);
    free(target->path);
}

void remove_incoming(const char *root, const char *name)
{
    int folder = open_folder_of(root, name);
    if (folder < 0)
        return;
    if (faccessat(folder, INCOMING, F_OK, 0) == 0)
        unlinkat(folder, INCOMING, 0);
    close(folder);
}

struct error *copy_contents(int source, int copy, const struct sha256 *wanted)
{
    struct stat status;
    struct sha256 written;
    ssize_t count = fstat(source, &status) == 0 ? 1 : -1;
    for (off_t offset = 0; count > 0 && offset < status.st_size;)
        count = sendfile(copy, source, &offset, (size_t)(status.st_size - offset));
    if (count < 0 || !sha256_of_file(copy, &written))
        return error_from_errno("cannot write");
    return sha256_equal(&written, wanted) ? NULL : error_create("changed while Graft was copying it; run again");
}

static struct error *copy_access_rules(int old, int new)
{
    struct stat wanted;
    struct stat given;
    if (file_has_ima_signature(old))
        return error_create("has an IMA signature, which new contents would void; leave it out of the bundle");
    bool has_attributes = access_copy_plain_attributes(old, new);
    if (access_copy(old, new, true) || !has_attributes || fstat(old, &wanted) != 0 || fstat(new, &given) != 0 ||
        wanted.st_uid != given.st_uid || wanted.st_gid != given.st_gid || wanted.st_mode != given.st_mode)
        return error_create("its owner, mode or attributes cannot be kept by this user; run Graft as root");
    futimens(new, (const struct timespec[]){wanted.st_atim, wanted.st_mtim}); /* or build tools would start afresh */
    return NULL;
}

static struct error *cannot_write(void)
{
    if (geteuid() && (errno == EACCES || errno == EPERM))
        return error_create("cannot write: permission denied; run Graft as root, or use `graft run`");
    return error_from_errno("cannot write");
}

static struct error *write_incoming(const struct target *target, int source, const struct sha256 *wanted)
{
    int file = openat(target->folder, INCOMING, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return cannot_write();
    struct error *error = copy_contents(source, file, wanted);
    error = error ? error : copy_access_rules(target->file, file);
    if (!error && fsync(file) != 0)
        error = cannot_write();
    close(file);
    return error;
}

static bool holds(const struct target *target, const char *name, const struct sha256 *expected)
{
    struct sha256 found;
    int file = open_beneath(target->folder, name, O_RDONLY);
    bool is_same = file >= 0 && sha256_of_file_cached(file, &found) && sha256_equal(&found, expected);
    if (file >= 0)
        close(file);
    return is_same;
}

/* Whether `name` is still the file that the target had open. Overlayfs may give a file a new inode number as it is
 * renamed, so the contents have the last word. */
static bool is_old_file(const struct target *target, const char *name)
{
    struct stat before;
    struct stat now;
    return (fstat(target->file, &before) == 0 && fstatat(target->folder, name, &now, AT_SYMLINK_NOFOLLOW) == 0 &&
            before.st_dev == now.st_dev && before.st_ino == now.st_ino) ||
           holds(target, name, &target->contents);
}

/* A package manager may replace the file even after the last look at it. So the two names are exchanged where the file
 * system can do that, and exchanged back if what came out is not the old file. */
static struct error *swap_in(const struct target *target)
{
    const char *name = path_base_name(target->path);
    const int folder = target->folder;
    if (holds(target, name, &target->contents)) {
        if (renameat2(folder, INCOMING, folder, name, RENAME_EXCHANGE) != 0)
            return errno != ENOENT && renameat(folder, INCOMING, folder, name) == 0 ? NULL : cannot_write();
        if (is_old_file(target, INCOMING))
            return NULL;
        renameat2(folder, INCOMING, folder, name, RENAME_EXCHANGE);
    }
    return error_create("was replaced by another program meanwhile, and is left as that wrote it; run again");
}

static struct error *link_incoming(const struct target *done, const struct sha256 *wanted, const struct target *target)
{
    if (linkat(done->folder, path_base_name(done->path), target->folder, INCOMING, 0) != 0)
        return cannot_write();
    return holds(target, INCOMING, wanted) ? NULL : error_create("%s has changed meanwhile; run again", done->path);
}

/* A name that has the new contents already, because an earlier run was killed, lends its file to the others. */
struct error *replace_targets(const target_vector *targets, int source, const struct sha256 *wanted)
{
    const struct target *done = NULL;
    vector_for_each (target, targets)
        if (!done && sha256_equal(&target->contents, wanted))
            done = target;
    vector_for_each (target, targets) {
        if (sha256_equal(&target->contents, wanted))
            continue;
        unlinkat(target->folder, INCOMING, 0);
        struct error *error = done ? link_incoming(done, wanted, target) : write_incoming(target, source, wanted);
        error = error ? error : swap_in(target);
        unlinkat(target->folder, INCOMING, 0);
        if (!error && fsync(target->folder) != 0 && errno != EINVAL)
            error = cannot_write();
        TRY(error_about(target->path, error));
        done = done ? done : target;
    }
    return NULL;
}
