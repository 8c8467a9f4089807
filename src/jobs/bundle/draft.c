/* Puts a bundle together, and exchanges it with the old one; see the header. */
#include "jobs/bundle/draft.h"

#include "base/files/access.h"
#include "base/files/file.h"
#include "base/files/hash_cache.h"
#include "base/files/rooted.h"
#include "base/files/scratch.h"
#include "base/memory.h"
#include "base/release.h"
#include "binary/elf/notes.h"
#include "jobs/bundle/manifest.h"
#include "jobs/bundle/stored_json.h"
#include "process/launch/in_place.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_PROFILE_STEM = 200, /* leaves room for a suffix within NAME_MAX */
    CLOCK_TICK_MICROSECONDS = 10000,
};

static bool is_part_of_bundle(const char *name)
{
    return !strcmp(name, BUNDLE_MANIFEST) || !strcmp(name, BUNDLE_ROOT) || !strcmp(name, BUNDLE_PROFILES) ||
           !strcmp(name, BUNDLE_LIBRARY);
}

/* Other programs have files named bundle.json too. A folder with a damaged manifest is known by its other parts. */
static bool may_be_replaced(const char *path, const text_vector *names)
{
    size_t parts = 0;
    vector_for_each (name, names)
        parts += is_part_of_bundle(*name);
    if (!names->count || (parts == names->count && parts >= 3))
        return true;
    struct bundle old;
    struct error *error = bundle_open(path, &old);
    bool is_sound = !error;
    error_destroy(error);
    bundle_close(&old);
    return is_sound;
}

/* Links a file that the user keeps in the old bundle into the new one. */
static struct error *carry_over(const struct bundle_draft *draft, const char *name)
{
    char *path = text_format("%s/%s", draft->destination, name);
    unlinkat(draft->bundle.descriptor, name, 0);
    struct error *error =
        linkat(AT_FDCWD, path, draft->bundle.descriptor, name, 0) == 0
            ? NULL
            : error_create("%s: is no part of the bundle, and would be lost; move it elsewhere", path);
    free(path);
    return error;
}

static struct error *check_destination(const struct bundle_draft *draft)
{
    const char *path = draft->destination;
    struct stat status;
    struct stat parent;
    if (lstat(path, &status) != 0)
        return errno == ENOENT ? NULL : error_from_errno("%s: cannot write", path);
    if (!S_ISDIR(status.st_mode))
        return error_create("%s: exists and is no folder; a bundle is one, so choose another name", path);
    if (stat(draft->work, &parent) == 0 && parent.st_dev != status.st_dev)
        return error_create("%s: is a mount point, which cannot be replaced; name a folder inside it", path);
    if (access(path, W_OK) != 0)
        return error_from_errno("%s: cannot write", path);
    text_vector names = {0};
    struct error *error = folder_list(path, &names);
    if (!error && !may_be_replaced(path, &names))
        error = error_create("%s: holds files and is no bundle; choose another name, or remove it first", path);
    vector_for_each (name, &names)
        if (!error && !is_part_of_bundle(*name))
            error = carry_over(draft, *name);
    texts_deinit(&names);
    return error;
}

/* The mode does not depend on the umask, since a service's user must be able to get at the files. */
static bool make_public_folder(int parent, const char *name)
{
    return mkdirat(parent, name, 0700) == 0 && fchmodat(parent, name, 0755, 0) == 0;
}

static struct error *make_skeleton(struct bundle_draft *draft)
{
    struct bundle *bundle = &draft->bundle;
    bundle->folder = text_format("%s/bundle", draft->work);
    bundle->graft_version = text_copy(graft_version);
    bundle->descriptor =
        make_public_folder(AT_FDCWD, bundle->folder) ? open(bundle->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (bundle->descriptor < 0 || !make_public_folder(bundle->descriptor, BUNDLE_ROOT) ||
        !make_public_folder(bundle->descriptor, BUNDLE_PROFILES))
        return error_from_errno("%s: cannot write", draft->destination);
    return NULL;
}

struct error *bundle_draft_init(const char *destination, struct bundle_draft *draft)
{
    char *real = realpath(destination, NULL);
    *draft = (struct bundle_draft){.destination = real ? real : path_resolved(destination), .root = ""};
    if (!*destination)
        return error_usage("the bundle's name is empty; give the folder to write");
    char *parent = path_folder(draft->destination);
    struct error *error = scratch_create_folder(parent, &draft->work);
    free(parent);
    TRY(error);
    TRY(make_skeleton(draft));
    return check_destination(draft);
}

void bundle_draft_deinit(struct bundle_draft *draft)
{
    bundle_close(&draft->bundle);
    scratch_remove(draft->work);
    free(draft->work);
    free(draft->destination);
    *draft = (struct bundle_draft){0};
}

/* Gives `copy` the access rules of `model`. Where that cannot be opened, only its mode is known. */
static void copy_rules(const char *model, const char *copy)
{
    struct stat status;
    int from = open(model, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    int to = open(copy, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (from >= 0)
        access_copy(from, to, true);
    else if (stat(model, &status) == 0)
        fchmod(to, status.st_mode & (S_IRWXU | S_IXGRP | S_IXOTH));
    if (geteuid() && fstat(to, &status) == 0 && S_ISDIR(status.st_mode))
        fchmod(to, status.st_mode | S_IRWXU); /* or its owner could neither fill it nor remove it */
    if (from >= 0)
        close(from);
    if (to >= 0)
        close(to);
}

/* Build tools start afresh when their compiler's modification time changes. */
static void copy_time(const char *model, const char *copy)
{
    struct stat status;
    if (stat(model, &status) == 0)
        utimensat(AT_FDCWD, copy, (const struct timespec[]){status.st_atim, status.st_mtim}, 0);
}

/* Makes the folders that lead to `place`, from `start` on. Each stands for the folder at the same path in `models`. */
static struct error *make_folders(char *place, size_t start, const char *models)
{
    for (char *slash = place + start; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        char *model = text_format("%s%s", models, place + start);
        bool is_new = mkdir(place, 0700) == 0;
        struct error *error = is_new || errno == EEXIST ? NULL : error_from_errno("%s: cannot write", place);
        if (is_new)
            copy_rules(model, place);
        free(model);
        *slash = '/';
        TRY(error);
    }
    return NULL;
}

static bool has_profile_named(const struct bundle *bundle, const char *name)
{
    vector_for_each (file, &bundle->files)
        if (!strcmp(file->profile, name))
            return true;
    return false;
}

static char *new_profile_name(const struct bundle *bundle, const char *path)
{
    char *name = text_format("%.*s.profile", MAX_PROFILE_STEM, path_base_name(path));
    for (uint32_t number = 2; has_profile_named(bundle, name); number++) {
        free(name);
        name = text_format("%.*s.%u.profile", MAX_PROFILE_STEM, path_base_name(path), number);
    }
    return name;
}

static struct error *move_file(const char *from, const char *to)
{
    return rename(from, to) == 0 ? sync_path(to) : error_from_errno("%s: cannot write", to);
}

/* Takes over `file`, names its profile, and moves its two files in. */
static struct error *insert(struct bundle_draft *draft, struct bundle_file file, const char *models,
                            const char *optimized, const char *profile)
{
    struct bundle *bundle = &draft->bundle;
    bool is_twice = bundle_find(bundle, file.path);
    file.profile = new_profile_name(bundle, file.path);
    vector_push(&bundle->files, file);
    if (is_twice)
        return error_create("%s: would be in the bundle twice; name it once", file.path);
    char *place = bundle_optimized_path(bundle, &file);
    char *profile_place = bundle_profile_path(bundle, &file);
    struct error *error = make_folders(place, strlen(place) - strlen(file.path), models);
    error = error ? error : move_file(optimized, place);
    error = error ? error : move_file(profile, profile_place);
    free(profile_place);
    free(place);
    return error;
}

/* The stamp is zero if the path holds other bytes than the original's, as it does while a file is installed. */
static uint64_t stamp_of(const char *path, const struct sha256 *original)
{
    struct stat status;
    struct sha256 contents;
    uint64_t stamp = stat(path, &status) == 0 ? hash_stamp(&status, original) : 0;
    return sha256_of_path_cached(path, &contents) && sha256_equal(&contents, original) ? stamp : 0;
}

struct error *bundle_draft_add(struct bundle_draft *draft, const struct image *original, double share,
                               const char *optimized, const char *profile)
{
    struct bundle_file file = {.original = sha256_of(original->file), .share = share > 1 ? 1 : share > 0 ? share : 0};
    if (!sha256_of_path_cached(optimized, &file.optimized))
        return error_from_errno("%s", optimized);
    if (!sha256_of_path_cached(profile, &file.profile_hash))
        return error_from_errno("%s", profile);
    char *real = realpath(original->path, NULL);
    if (!real)
        return error_from_errno("%s", original->path);
    struct build_id id = image_build_id(original);
    struct build_id_text id_text = build_id_format(&id);
    const char *soname = image_dynamic_text(original, DT_SONAME);
    file.path = text_copy(real + strlen(draft->root));
    file.build_id = text_copy(id_text.digits);
    file.soname = soname ? text_copy(soname) : NULL;
    file.stamp = stamp_of(real, &file.original);
    copy_rules(real, optimized);
    copy_time(real, optimized);
    chmod(profile, root_file_is_public(draft->root, real) ? 0644 : 0600);
    free(real);
    return insert(draft, file, draft->root, optimized, profile);
}

/* Links the file into the work folder, or copies it where that is not allowed. Takes over `path`. */
static struct error *borrow_file(char *path, const char *copy)
{
    struct span bytes = {0};
    uint32_t losses;
    struct error *error = NULL;
    if (link(path, copy) != 0) {
        error = file_snapshot(path, &bytes);
        error = error ? error : file_write_like(copy, bytes, file_snapshot_descriptor(bytes), true, &losses);
    }
    file_unmap(bytes);
    free(path);
    return error;
}

struct error *bundle_draft_keep(struct bundle_draft *draft, const struct bundle *from, const struct bundle_file *file)
{
    char *optimized = text_format("%s/kept", draft->work);
    char *profile = text_format("%s/kept.profile", draft->work);
    char *models = text_format("%s/" BUNDLE_ROOT, from->folder);
    struct error *error = borrow_file(bundle_optimized_path(from, file), optimized);
    error = error ? error : borrow_file(bundle_profile_path(from, file), profile);
    if (!error) {
        struct bundle_file copy = *file;
        copy.path = text_copy(file->path);
        copy.build_id = text_copy(file->build_id);
        copy.soname = file->soname ? text_copy(file->soname) : NULL;
        error = insert(draft, copy, models, optimized, profile);
    }
    free(models);
    free(profile);
    free(optimized);
    return error;
}

struct error *bundle_draft_renew(struct bundle_draft *draft, const struct bundle *from, const struct bundle_file *file,
                                 const struct image *original, const char *optimized)
{
    char *profile = text_format("%s/kept.profile", draft->work);
    struct error *error = borrow_file(bundle_profile_path(from, file), profile);
    error = error ? error : bundle_draft_add(draft, original, file->share, optimized, profile);
    free(profile);
    return error;
}

static void give_away(const char *path, uid_t owner)
{
    struct stat status;
    text_vector names = {0};
    if (lstat(path, &status) != 0)
        return;
    if (S_ISDIR(status.st_mode))
        error_destroy(folder_list(path, &names));
    vector_for_each (name, &names) {
        char *inner = text_format("%s/%s", path, *name);
        give_away(inner, owner);
        free(inner);
    }
    texts_deinit(&names);
    if (status.st_uid == 0 && (S_ISDIR(status.st_mode) || status.st_nlink == 1)) /* no file outside must change */
        (void)!lchown(path, owner, (gid_t)-1);
}

static void keep_owner(const struct bundle_draft *draft)
{
    struct stat old;
    if (geteuid() == 0 && stat(draft->destination, &old) == 0 && old.st_uid)
        give_away(draft->bundle.folder, old.st_uid);
    copy_rules(draft->destination, draft->bundle.folder);
}

/* A file that was written a moment ago gets no stamp until the file system's clock has moved on. */
static void stamp_optimized_files(struct bundle *bundle)
{
    usleep(CLOCK_TICK_MICROSECONDS);
    vector_for_each (file, &bundle->files) {
        struct stat status;
        char *path = bundle_optimized_path(bundle, file);
        file->optimized_stamp = lstat(path, &status) == 0 ? hash_stamp(&status, &file->optimized) : 0;
        free(path);
    }
}

/* For a file system that cannot exchange two names, such as NFS. The old bundle waits beside the new one, not in the
 * scratch folder, so that a kill between the two steps does not lose it. */
static bool replace_in_two_steps(const struct bundle_draft *draft)
{
    char *aside = text_format("%s.old-%s", draft->destination, path_base_name(draft->work));
    bool is_aside = rename(draft->destination, aside) == 0;
    bool is_replaced = is_aside && rename(draft->bundle.folder, draft->destination) == 0;
    int cause = errno;
    if (is_aside)
        rename(aside, is_replaced ? draft->bundle.folder : draft->destination);
    free(aside);
    errno = cause;
    return is_replaced;
}

/* Overlayfs cannot rename a folder of a lower layer, as a bundle in a container's image is. There the parts are
 * replaced one by one, and the manifest comes last. */
static bool replace_parts(const struct bundle_draft *draft)
{
    static const char *const parts[] = {BUNDLE_LIBRARY, BUNDLE_PROFILES, BUNDLE_ROOT, BUNDLE_MANIFEST, NULL};
    bool is_replaced = true;
    for (const char *const *part = parts; *part && is_replaced; part++) {
        char *path = text_format("%s/%s", draft->destination, *part);
        if (!file_is_regular(path))
            path_remove(path);
        is_replaced = renameat(draft->bundle.descriptor, *part, AT_FDCWD, path) == 0 || errno == ENOENT;
        free(path);
    }
    return is_replaced;
}

static bool put_in_place(const struct bundle_draft *draft)
{
    const char *staged = draft->bundle.folder;
    if (rename(staged, draft->destination) == 0)
        return true;
    if (errno != ENOTEMPTY && errno != EEXIST)
        return false;
    if (renameat2(AT_FDCWD, staged, AT_FDCWD, draft->destination, RENAME_EXCHANGE) == 0)
        return true;
    return errno == EXDEV ? replace_parts(draft) : replace_in_two_steps(draft);
}

struct error *bundle_draft_publish(struct bundle_draft *draft)
{
    TRY(loader_library_write(draft->bundle.folder));
    stamp_optimized_files(&draft->bundle);
    TRY(manifest_write(&draft->bundle));
    if (draft->keeps_owner)
        keep_owner(draft);
    TRY(check_destination(draft));
    if (!put_in_place(draft))
        return error_from_errno("%s: cannot write", draft->destination);
    char *parent = path_folder(draft->destination);
    struct error *error = sync_path(parent);
    free(parent);
    return error;
}
