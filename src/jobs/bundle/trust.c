/* Checks the owners and modes in a bundle. What lies under root/ has the access rules of what it stands for, such as
 * /tmp or a user's program. There, another user may have the rights that this user has to the real thing. */
#include "jobs/bundle/trust.h"

#include "base/files/procfs.h"
#include "base/files/rooted.h"
#include "base/memory.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_named_by(const char *variable, uid_t user)
{
    const char *text = getenv(variable);
    return text && *text && strtoul(text, NULL, 10) == user;
}

static bool is_trusted_user(uid_t user)
{
    return user == 0 || is_named_by("SUDO_UID", user) || is_named_by("PKEXEC_UID", user);
}

/* Whether no more users can change the entry than can change `model`. A zeroed model lets in none. */
static bool is_as_safe_as(const struct stat *entry, const struct stat *model)
{
    mode_t writers = entry->st_mode & (S_IWGRP | S_IWOTH);
    mode_t allowed = entry->st_gid == model->st_gid || model->st_mode & S_IWOTH ? model->st_mode : 0;
    if (S_ISDIR(entry->st_mode) && entry->st_mode & S_ISVTX)
        writers = 0; /* they may add names, but not replace ours */
    return (is_trusted_user(entry->st_uid) || entry->st_uid == model->st_uid) && !(writers & ~allowed);
}

static bool is_as_safe_as_path(const struct stat *entry, const char *root, const char *path)
{
    struct stat model;
    char *place = root_resolve(root, path);
    bool is_safe = place && stat(place, &model) == 0 && is_as_safe_as(entry, &model);
    free(place);
    return is_safe;
}

/* `name` is a path in the bundle. `model` is the path that it stands for, or NULL. */
static struct error *check_entry(const struct bundle *bundle, const char *name, const char *root, const char *model)
{
    struct stat entry;
    if (fstatat(bundle->descriptor, name, &entry, AT_SYMLINK_NOFOLLOW) != 0 || S_ISLNK(entry.st_mode) ||
        is_as_safe_as(&entry, &(struct stat){0}) ||
        (model && (is_as_safe_as_path(&entry, root, model) || is_as_safe_as_path(&entry, "", model))))
        return NULL;
    bool is_top = !strcmp(name, ".");
    return error_create("%s%s%s: other users can write to it, so root will not use this bundle; if you trust its "
                        "contents, run `chown -R root` and `chmod -R go-w` on it",
                        bundle->folder, is_top ? "" : "/", is_top ? "" : name);
}

static struct error *check_file(const struct bundle *bundle, const struct bundle_file *file, const char *root)
{
    char *name = text_format(BUNDLE_PROFILES "/%s", file->profile);
    struct error *error = check_entry(bundle, name, root, NULL);
    free(name);
    name = text_format(BUNDLE_ROOT "%s", file->path);
    for (const char *model = name + strlen(BUNDLE_ROOT); !error && *model; *strrchr(name, '/') = '\0')
        error = check_entry(bundle, name, root, model);
    free(name);
    return error;
}

/* Root of a user namespace that has only one user is an ordinary user, to whom all other owners look alike. */
static bool has_other_users(void)
{
    char *map = procfs_read_text(getpid(), "uid_map");
    const char *count = strrchr(map, ' ');
    bool has_others = !count || strchr(map, '\n') < count || strtoul(count, NULL, 10) != 1;
    free(map);
    return has_others;
}

struct error *bundle_check_trusted(const struct bundle *bundle, const char *root)
{
    static const char *const names[] = {".", BUNDLE_MANIFEST, BUNDLE_ROOT, BUNDLE_PROFILES, BUNDLE_LIBRARY, NULL};
    struct error *error = NULL;
    if (geteuid() != 0)
        return NULL;
    for (const char *const *name = names; *name && !error; name++)
        error = check_entry(bundle, *name, root, NULL);
    vector_for_each (file, &bundle->files)
        error = error ? error : check_file(bundle, file, root);
    if (!error || has_other_users())
        return error;
    error_destroy(error);
    return NULL;
}

struct error *check_folder_trusted(const char *path)
{
    struct stat status;
    if (geteuid() != 0 || stat(path, &status) != 0 || is_as_safe_as(&status, &(struct stat){0}) || !has_other_users())
        return NULL;
    return error_create("%s: other users can write to it, so root will not use it; if you trust its contents, run "
                        "`chown -R root` and `chmod -R go-w` on it",
                        path);
}
