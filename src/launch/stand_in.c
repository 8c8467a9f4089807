#include "launch/stand_in.h"

#include "base/embed.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/process.h"
#include "launch/audit_protocol.h"
#include "launch/loaded_files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#define AUDIT_LIBRARY_NAME "audit.so"

EMBED_FILE(audit_library, GUEST_FOLDER "/" AUDIT_LIBRARY_NAME)

static bool write_setting(const char *path, char *text)
{
    int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    bool written = descriptor >= 0 && write(descriptor, text, strlen(text)) > 0;
    if (descriptor >= 0)
        close(descriptor);
    free(text);
    return written;
}

/* Root gets no user namespace: in one, the command could not change to another user. */
static bool enter_private_mounts(void)
{
    uid_t user = geteuid();
    gid_t group = getegid();
    bool entered = unshare(CLONE_NEWNS) == 0;
    if (!entered && user != 0)
        entered = unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 &&
                  write_setting("/proc/self/setgroups", text_copy("deny")) &&
                  write_setting("/proc/self/uid_map", text_format("%u %u 1", user, user)) &&
                  write_setting("/proc/self/gid_map", text_format("%u %u 1", group, group));
    return entered && mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0;
}

static bool bind_mount(const char *source, const char *target)
{
    return mount(source, target, NULL, MS_BIND, NULL) == 0;
}

static bool mounts_are_allowed(const char *folder)
{
    pid_t child = fork();
    if (child == 0)
        _exit(enter_private_mounts() && bind_mount(folder, folder) ? EXIT_SUCCESS : EXIT_FAILURE);
    int status = 0;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

/* Others may pass through, for a command that changes to another user. */
static struct error *make_folder(const char *path)
{
    return mkdir(path, 0) == 0 && chmod(path, 0755) == 0 ? NULL : error_from_errno("%s", path);
}

static struct error *write_audit_library(const struct stand_ins *stand_ins)
{
    char *path = text_format("%s/" AUDIT_LIBRARY_NAME, stand_ins->folder);
    struct error *error = file_write(path, audit_library(), 0755);
    free(path);
    return error;
}

struct error *stand_ins_take_requests(struct stand_ins *stand_ins)
{
    stand_ins->takes_requests = true;
    return write_audit_library(stand_ins);
}

struct error *stand_ins_init(const char *scratch, const char *name, struct stand_ins *stand_ins)
{
    *stand_ins = (struct stand_ins){.folder = text_format("%s/%s", scratch, name)};
    if (chmod(scratch, 0711) != 0)
        return error_from_errno("%s", scratch);
    TRY(make_folder(stand_ins->folder));
    stand_ins->uses_mounts = mounts_are_allowed(stand_ins->folder);
    return stand_ins->uses_mounts ? NULL : write_audit_library(stand_ins);
}

void stand_ins_deinit(struct stand_ins *stand_ins)
{
    vector_for_each (file, &stand_ins->files) {
        free(file->original);
        free(file->replacement);
    }
    vector_deinit(&stand_ins->files);
    free(stand_ins->folder);
}

static uint64_t time_of_change(const struct stat *status)
{
    return (uint64_t)status->st_mtim.tv_sec * NANOSECONDS + (uint64_t)status->st_mtim.tv_nsec;
}

uint64_t version_of_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    const uint64_t identity[] = {status.st_dev, status.st_ino, time_of_change(&status)};
    return XXH3_64bits(identity, sizeof identity) >> 1;
}

/* Makes `mirror` a real folder, with a link to everything in `folder`. A link in its place is removed first:
 * through it, the stand-in would be written over the installed file. */
static struct error *mirror_folder(const char *folder, const char *mirror)
{
    struct stat status;
    struct stat original;
    if (lstat(mirror, &status) != 0 || !S_ISDIR(status.st_mode)) {
        unlink(mirror);
        TRY(make_folder(mirror));
    } else if (stat(*folder ? folder : "/", &original) != 0 || time_of_change(&original) < time_of_change(&status)) {
        return NULL;
    }
    text_vector names = {0};
    error_destroy(folder_list(*folder ? folder : "/", &names)); /* one that cannot be listed can still be passed */
    struct error *error = NULL;
    for (size_t i = 0; i < names.count && !error; i++) {
        char *target = text_format("%s/%s", folder, names.items[i]);
        char *link = text_format("%s/%s", mirror, names.items[i]);
        error = symlink(target, link) == 0 || errno == EEXIST ? NULL : error_from_errno("%s", link);
        free(link);
        free(target);
    }
    texts_deinit(&names);
    return error;
}

static struct error *mirror_folders(const struct stand_ins *stand_ins, const char *original)
{
    struct error *error = NULL;
    for (const char *slash = original; slash && !error; slash = strchr(slash + 1, '/')) {
        char *folder = text_format("%.*s", (int)(slash - original), original);
        char *mirror = text_format("%s/root%s", stand_ins->folder, folder);
        error = mirror_folder(folder, mirror);
        free(mirror);
        free(folder);
    }
    return error;
}

static struct error *link_for_loader(const struct stand_ins *stand_ins, const struct stand_in *file,
                                     const struct stat *status)
{
    char *link = text_format("%s/%" PRIu64 "-%" PRIu64 "-%" PRIu64, stand_ins->folder, (uint64_t)status->st_dev,
                             (uint64_t)status->st_ino, time_of_change(status));
    struct error *error =
        symlink(file->replacement, link) == 0 || errno == EEXIST ? NULL : error_from_errno("%s", link);
    free(link);
    return error;
}

static bool needs_tracing(const struct image *image)
{
    const char *interpreter = image_interpreter(image);
    return interpreter ? !strstr(path_base_name(interpreter), "ld-linux") : is_static_program(image);
}

struct error *stand_ins_add(struct stand_ins *stand_ins, const struct image *original, struct span contents)
{
    struct stat status;
    char *path = stat(original->path, &status) == 0 ? realpath(original->path, NULL) : NULL;
    if (!path)
        return error_from_errno("%s", original->path);
    struct stand_in file = {path, .is_mounted = stand_ins->uses_mounts && !stand_ins->takes_requests,
                            .needs_tracing = needs_tracing(original), .version = version_of_file(path)};
    file.replacement = file.is_mounted ? text_format("%s/%zu", stand_ins->folder, stand_ins->files.count)
                                       : text_format("%s/root%s", stand_ins->folder, path);
    vector_push(&stand_ins->files, file);
    if (!file.is_mounted) {
        TRY(mirror_folders(stand_ins, path));
        unlink(file.replacement);
    }
    TRY(file_write(file.replacement, contents, 0755));
    if (access(file.replacement, X_OK) != 0)
        return error_create("%s: programs cannot run from there; set TMPDIR to a folder where they can",
                            stand_ins->folder);
    return file.is_mounted ? NULL : link_for_loader(stand_ins, &file, &status);
}

/* With an auditor, glibc sets aside the static TLS before it has seen the program's libraries. This spares most
 * programs a second start; see runtime/audit/. */
static bool make_room_for_tls(const struct stand_ins *stand_ins)
{
    const uint64_t for_other_programs = 4096;
    const char *others = getenv("GLIBC_TUNABLES");
    char *tunables =
        text_format("glibc.rtld.optional_static_tls=%" PRIu64 "%s%s", stand_ins->static_tls_size + for_other_programs,
                    others ? ":" : "", others ? others : "");
    bool is_set = setenv("GLIBC_TUNABLES", tunables, true) == 0;
    free(tunables);
    return is_set;
}

static bool apply_through_loader(const struct stand_ins *stand_ins)
{
    const char *others = getenv("LD_AUDIT");
    char *libraries =
        text_format("%s/" AUDIT_LIBRARY_NAME "%s%s", stand_ins->folder, others ? ":" : "", others ? others : "");
    bool applied = setenv("LD_AUDIT", libraries, true) == 0 && setenv(STAND_IN_VARIABLE, stand_ins->folder, true) == 0;
    free(libraries);
    return applied && make_room_for_tls(stand_ins);
}

bool stand_ins_apply(const struct stand_ins *stand_ins)
{
    if (!stand_ins->uses_mounts)
        return apply_through_loader(stand_ins);
    bool applied = enter_private_mounts();
    vector_for_each (file, &stand_ins->files)
        applied = applied && (!file->is_mounted || bind_mount(file->replacement, file->original));
    return applied && (!stand_ins->takes_requests || apply_through_loader(stand_ins));
}

const char *stand_ins_caveat(const struct stand_ins *stand_ins)
{
    return stand_ins->uses_mounts ? ""
                                  : " (namespaces are forbidden here, so the command must also pass on LD_AUDIT "
                                    "and " STAND_IN_VARIABLE ", or for a static program allow ptrace)";
}

/* A mount covers one name of a file, but the loader's way covers all its hard links. */
const struct stand_in *stand_in_for(const struct stand_ins *stand_ins, const char *path)
{
    char *name = stand_ins->uses_mounts ? realpath(path, NULL) : NULL;
    const struct stand_in *found = NULL;
    uint64_t version = version_of_file(path);
    vector_for_each (file, &stand_ins->files)
        if ((!name || strcmp(file->original, name) == 0) && file->version == version)
            found = file;
    free(name);
    return found;
}
