/* Writes stand-ins into a scratch folder, and puts them in force by bind mounts or by the loader's environment
 * variables. */
#include "process/launch/stand_in.h"

#include "base/embed.h"
#include "base/files/access.h"
#include "base/files/file.h"
#include "base/files/procfs.h"
#include "base/files/scratch.h"
#include "base/files/version.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "process/launch/build_products.h"
#include "process/launch/loaded_files.h"
#include "process/launch/loader.h"
#include "runtime/abi/audit_protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define AUDIT_LIBRARY_NAME "audit.so"
#define MOUNTED_FOLDER_NAME "mounted"
#define LOADER_NEEDS                                                                                                   \
    "so the command must also pass on LD_AUDIT and " STAND_IN_VARIABLE ", or for a static program allow ptrace"

EMBED_FILE(audit_library, GUEST_FOLDER "/" AUDIT_LIBRARY_NAME)

static struct error *make_folder(const char *path, mode_t mode)
{
    return mkdir(path, 0) == 0 && chmod(path, mode) == 0 ? NULL : error_from_errno("%s", path);
}

static struct error *prepare_loader(struct stand_ins *stand_ins)
{
    if (stand_ins->mirror.root)
        return NULL;
    TRY(mirror_init(stand_ins->folder, &stand_ins->mirror));
    char *path = text_format("%s/" AUDIT_LIBRARY_NAME, stand_ins->folder);
    struct error *error = file_write(path, audit_library(), 0755);
    free(path);
    return error;
}

struct error *stand_ins_take_requests(struct stand_ins *stand_ins)
{
    stand_ins->takes_requests = true;
    return prepare_loader(stand_ins);
}

/* Only root's command can change to another user and still use stand-ins. So under root, other users may pass
 * through the folder to the mirror, which admits whomever the real folders do. A mounted stand-in needs no access to
 * its own path. */
struct error *stand_ins_init(const char *scratch, const char *name, struct stand_ins *stand_ins)
{
    *stand_ins = (struct stand_ins){.folder = text_format("%s/%s", scratch, name)};
    scratch_lend(scratch);
    if (chmod(scratch, 0711) != 0)
        return error_from_errno("%s", scratch);
    TRY(make_folder(stand_ins->folder, geteuid() ? 0700 : 0711));
    stand_ins->rights = user_refuses_namespaces() ? MOUNTS_FORBIDDEN : find_mount_rights(stand_ins->folder);
    stand_ins->uses_mounts = stand_ins->rights != MOUNTS_FORBIDDEN;
    if (!stand_ins->uses_mounts)
        return prepare_loader(stand_ins);
    char *mounted = text_format("%s/" MOUNTED_FOLDER_NAME, stand_ins->folder);
    struct error *error = make_folder(mounted, 0700);
    free(mounted);
    return error;
}

struct error *stand_ins_suit_command(struct stand_ins *stand_ins, char *const *command, warning_function *warn)
{
    stand_ins->warn = warn;
    stand_ins->command = command;
    if (!geteuid() || prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1) /* then there is no privilege to lose */
        return NULL;
    if (warn)
        privilege_watch_start(command, &stand_ins->privileged);
    if (stand_ins->rights != MOUNTS_NEED_USER_NAMESPACE || !command_names_privileged_program(command))
        return NULL;
    stand_ins->uses_mounts = false;
    return prepare_loader(stand_ins);
}

bool stand_ins_need_tracer(const struct stand_ins *stand_ins)
{
    vector_for_each (file, &stand_ins->files)
        if (file->needs_tracing && !stand_ins->uses_mounts)
            return true;
    return false;
}

/* Warns of privileged programs that the command may have started without their privilege. One that has a stand-in
 * was warned of when it got that. */
static void warn_of_privileged_children(struct stand_ins *stand_ins)
{
    text_vector opened = {0};
    privilege_watch_end(&stand_ins->privileged, &opened);
    bool has_user_namespace = stand_ins->uses_mounts && stand_ins->rights == MOUNTS_NEED_USER_NAMESPACE;
    vector_for_each (path, &opened) {
        const char *privilege = privilege_of_program(*path, false);
        if (!privilege || stand_in_for(stand_ins, *path))
            continue;
        if (has_user_namespace)
            stand_ins->warn("%s %s, but gains no privilege in Graft's user namespace; if the command started it, "
                            "set " NO_NAMESPACES_VARIABLE "=1 or run Graft as root",
                            *path, privilege);
        else if (stand_ins_need_tracer(stand_ins))
            stand_ins->warn("%s %s, but gains no privilege under Graft's ptrace; if the command started it, run Graft "
                            "as root",
                            *path, privilege);
    }
    texts_deinit(&opened);
}

void stand_ins_deinit(struct stand_ins *stand_ins)
{
    warn_of_privileged_children(stand_ins);
    vector_for_each (file, &stand_ins->files) {
        if (stand_ins->warn && file->is_mounted && file->own_version &&
            file->own_version != file_version(file->replacement, 0))
            stand_ins->warn("%s: the command wrote to it, which changed only its stand-in; do that step outside Graft",
                            file->original);
        free(file->original);
        free(file->replacement);
        texts_deinit(&file->other_links);
    }
    vector_deinit(&stand_ins->files);
    mirror_deinit(&stand_ins->mirror);
    free(stand_ins->folder);
}

/* Makes the link by which the LD_AUDIT library finds a stand-in. */
static struct error *link_for_loader(const struct stand_ins *stand_ins, const struct stand_in *file)
{
    char *link = text_format("%s/%" PRIu64, stand_ins->folder, file->version);
    struct error *error =
        symlink(file->replacement, link) == 0 || errno == EEXIST ? NULL : error_from_errno("%s", link);
    free(link);
    return error;
}

/* A mount would be in the way of a command that makes the file anew. Only a program that the loader cannot reach is
 * mounted all the same. */
static bool should_mount(const struct stand_ins *stand_ins, const struct stand_in *file)
{
    return stand_ins->uses_mounts && !stand_ins->takes_requests &&
           (file->needs_tracing || !stand_ins->command || !command_may_rebuild(stand_ins->command, file->original));
}

/* The stand-in gets its original's time too, by which a build tool decides what is out of date. */
static struct error *write_like_original(const struct stand_in *file, struct span contents)
{
    int original = open(file->original, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (original < 0)
        return error_from_errno("%s", file->original);
    uint32_t losses; /* attributes that could not be copied, which only makes it more private */
    struct error *error = file_write_like(file->replacement, contents, original, false, &losses);
    struct stat status;
    if (!error && fstat(original, &status) == 0)
        utimensat(AT_FDCWD, file->replacement, (const struct timespec[]){status.st_atim, status.st_mtim}, 0);
    close(original);
    return error;
}

struct error *stand_in_write(struct stand_ins *stand_ins, struct stand_in *file, struct span contents)
{
    if (!file->is_mounted)
        TRY(mirror_make_room(&stand_ins->mirror, file->original));
    TRY(write_like_original(file, contents));
    file->own_version = file_version(file->replacement, 0);
    bool sees_real_path = stand_ins->takes_requests && stand_ins->rights != MOUNTS_FORBIDDEN; /* see requests.c */
    return file->is_mounted ? NULL
                            : mirror_note_file(&stand_ins->mirror, file->original, file->is_program && !sees_real_path);
}

struct error *stand_ins_add(struct stand_ins *stand_ins, const struct image *original, struct span contents)
{
    struct stat status;
    if (stat(original->path, &status) != 0)
        return error_from_errno("%s", original->path);
    TRY(file_check_unchanged(original->file));
    char *path = realpath(original->path, NULL);
    if (!path)
        return error_from_errno("%s", original->path);
    struct stand_in file = {.original = path,
                            .is_program = is_dynamic_program(original) || is_static_program(original),
                            .needs_tracing = escapes_loader(original),
                            .version = file_version_of_status(&status)};
    file.is_mounted = should_mount(stand_ins, &file);
    if (file.is_mounted)
        find_other_links(path, &file.other_links);
    struct error *error = file.is_mounted ? NULL : prepare_loader(stand_ins);
    if (error) {
        free(path);
        return error;
    }
    file.replacement = file.is_mounted
                           ? text_format("%s/" MOUNTED_FOLDER_NAME "/%zu", stand_ins->folder, stand_ins->files.count)
                           : text_format("%s%s", stand_ins->mirror.root, path);
    vector_push(&stand_ins->files, file);
    TRY(stand_in_write(stand_ins, vector_last(&stand_ins->files), contents));
    /* Root's command may change to another user. The loader then passes over a stand-in, but a mount stays. */
    const char *privilege = stand_ins->warn ? privilege_of_program(path, file.is_mounted && !geteuid()) : NULL;
    if (privilege)
        stand_ins->warn("%s %s, but its stand-in gains no privilege; if it needs any, run Graft as a user who has that",
                        original->path, privilege);
    return file.is_mounted ? NULL : link_for_loader(stand_ins, &file);
}

static bool apply_through_loader(const struct stand_ins *stand_ins)
{
    char *library = text_format("%s/" AUDIT_LIBRARY_NAME, stand_ins->folder);
    bool applied = use_audit_library(library, stand_ins->static_tls_size) &&
                   setenv(STAND_IN_VARIABLE, stand_ins->folder, true) == 0;
    free(library);
    return applied;
}

static bool mount_stand_in(const struct stand_in *file)
{
    bool is_mounted = bind_mount(file->replacement, file->original);
    vector_for_each (link, &file->other_links)
        is_mounted = is_mounted && bind_mount(file->replacement, *link);
    return is_mounted;
}

bool stand_ins_apply(const struct stand_ins *stand_ins)
{
    if (!stand_ins->uses_mounts)
        return apply_through_loader(stand_ins);
    bool applied = enter_private_mounts();
    vector_for_each (file, &stand_ins->files)
        applied = applied && (!file->is_mounted || mount_stand_in(file));
    return applied && (!stand_ins->mirror.root || apply_through_loader(stand_ins));
}

const char *stand_ins_caveat(const struct stand_ins *stand_ins)
{
    if (stand_ins->uses_mounts)
        return stand_ins->mirror.root && !stand_ins->takes_requests
                   ? " (it lies in a build folder, so the command must not build it anew, and must pass on LD_AUDIT "
                     "and " STAND_IN_VARIABLE ")"
                   : "";
    return stand_ins->rights == MOUNTS_FORBIDDEN
               ? " (namespaces are forbidden here, " LOADER_NEEDS ")"
               : " (a namespace would take the privilege from a program in it, " LOADER_NEEDS ")";
}

static bool is_mounted_at(const struct stand_in *file, const char *path)
{
    char *name = realpath(path, NULL);
    bool is_there = name && strcmp(file->original, name) == 0;
    vector_for_each (link, &file->other_links)
        is_there |= name && strcmp(*link, name) == 0;
    free(name);
    return is_there;
}

/* Mounts cover the names of a file that were found, but the loader's look-up covers all its hard links. */
const struct stand_in *stand_in_for(const struct stand_ins *stand_ins, const char *path)
{
    const struct stand_in *found = NULL;
    uint64_t version = file_version(path, 0);
    vector_for_each (file, &stand_ins->files)
        if (file->version == version && (!file->is_mounted || is_mounted_at(file, path)))
            found = file;
    return found;
}
