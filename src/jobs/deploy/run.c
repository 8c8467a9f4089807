/* Chooses the files that may be used, and for each a mount or the loader. This runs before every start of an
 * application, so it reads no large file, and enters a namespace only if some file needs one. */
#include "jobs/deploy/run.h"

#include "base/files/access.h"
#include "base/files/file.h"
#include "binary/elf/provenance.h"
#include "jobs/bundle/state.h"
#include "process/launch/build_products.h"
#include "process/launch/in_place.h"
#include "process/launch/loader.h"
#include "process/launch/mounts.h"
#include "process/launch/privileges.h"

#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

struct run {
    const struct bundle *bundle;
    char *const *command;
    const struct listener *listener;
    bool has_tried_namespace;
    bool has_namespace;
};

/* Whether an outer `graft run` has mounted an optimized version of the same original at the file's path. */
static bool is_covered_by_outer_run(const struct bundle_file *file)
{
    struct image image = {0};
    struct provenance provenance = {0};
    struct sha256 original;
    if (!is_mount_point(file->path))
        return false;
    struct error *error = image_open(file->path, &image);
    if (!error)
        error = image_read_provenance(&image, &provenance);
    bool is_covered = !error && provenance.command && strcmp(provenance.command, "optimize") == 0 &&
                      provenance.original_sha256 && sha256_parse(provenance.original_sha256, &original) &&
                      sha256_equal(&original, &file->original);
    error_destroy(error);
    provenance_deinit(&provenance);
    image_close(&image);
    return is_covered;
}

/* An outer `graft run` hides the original, which may have been overwritten since. So this looks beneath its mounts,
 * unless a user namespace has locked them. */
static void uncover_original(struct run *run, const struct bundle_file *file)
{
    if (!is_covered_by_outer_run(file) || user_refuses_namespaces())
        return;
    run->has_namespace = run->has_namespace || try_private_mounts();
    if (run->has_namespace)
        remove_mounted_stand_in(file->path);
}

/* Whether the file's path holds the original that was optimized. Warns if it holds something else. */
static bool needs_stand_in(const struct run *run, const struct bundle_file *file)
{
    struct file_status status = bundle_file_status(file, "");
    if (status.state == FILE_CURRENT || is_covered_by_outer_run(file))
        return !status.is_installed && !status.is_covered;
    if (status.is_unreadable)
        run->listener->warn("%s: cannot be read to check it, so it runs unoptimized", file->path);
    else if (status.state == FILE_MISSING)
        run->listener->warn("%s: is missing; see `graft status %s`", file->path, run->bundle->folder);
    else
        run->listener->warn("%s: has changed, so it runs unoptimized until `graft refresh %s`", file->path,
                            run->bundle->folder);
    return false;
}

/* The optimized file must be able to do all that its original does. */
static struct error *check_usable(const char *original, const char *optimized)
{
    const char *privilege = privilege_of_program(original, true);
    if (privilege)
        return error_create("it %s, which only `graft install` keeps", privilege);
    if (access(optimized, access(original, X_OK) == 0 ? R_OK | X_OK : R_OK) != 0)
        return error_from_errno("%s", optimized);
    struct statvfs file_system;
    if (statvfs(optimized, &file_system) == 0 && (file_system.f_flag & ST_NOEXEC))
        return error_create("the bundle's file system is mounted noexec");
    return NULL;
}

/* A user namespace takes the privilege from this process, and from every program that starts in it. */
static bool user_namespace_is_harmless(const struct run *run)
{
    if (has_own_privilege())
        return false;
    char *helper = find_likely_privileged_program(run->command);
    if (helper)
        run->listener->warn("%s %s and would lose its privilege in a user namespace, so the bundle works through "
                            "LD_AUDIT; `graft install` needs neither",
                            helper, privilege_of_program(helper, false));
    bool is_harmless = !helper;
    free(helper);
    return is_harmless;
}

/* A shell at a terminal makes each command that is typed the leader of the foreground process group. */
static bool was_typed_at_shell(void)
{
    return tcgetpgrp(STDERR_FILENO) == getpid() && getsid(0) != getpid();
}

/* No search finds every helper, so a person is told of the rule. A script or a build, which may start Graft thousands
 * of times, is not. */
static bool enter_user_namespace(const struct run *run)
{
    if (!user_namespace_is_harmless(run) || !try_user_namespace())
        return false;
    if (was_typed_at_shell() && programs_may_gain_privilege())
        run->listener->note("in this user namespace, set-user-ID programs such as sudo have no privilege; if the "
                            "command needs one, set GRAFT_NO_NAMESPACES=1 or use `graft install`");
    return true;
}

static bool enter_namespace(struct run *run)
{
    if (!run->has_namespace && !run->has_tried_namespace)
        run->has_namespace = !user_refuses_namespaces() && (try_private_mounts() || enter_user_namespace(run));
    run->has_tried_namespace = true;
    return run->has_namespace;
}

static struct error *put_in_force(struct run *run, const char *original, const char *optimized)
{
    TRY(check_usable(original, optimized));
    bool prefers_loader = command_may_rebuild(run->command, original);
    if (!prefers_loader && enter_namespace(run) && stand_in_by_mount(original, optimized))
        return NULL;
    struct error *error = stand_in_by_loader(original, optimized, run->bundle->folder);
    if (error && prefers_loader && enter_namespace(run) && stand_in_by_mount(original, optimized)) {
        error_destroy(error);
        return NULL;
    }
    if (!error)
        return NULL;
    struct error *whole = error_create("it cannot be mounted here, and %s; use `graft install`", error->message);
    error_destroy(error);
    return whole;
}

static void use_file(struct run *run, const struct bundle_file *file)
{
    uncover_original(run, file);
    if (!needs_stand_in(run, file))
        return;
    char *optimized = bundle_optimized_path(run->bundle, file);
    struct error *error = put_in_force(run, file->path, optimized);
    if (error)
        run->listener->warn("%s: runs unoptimized: %s", file->path, error->message);
    error_destroy(error);
    free(optimized);
}

struct error *enter_bundle(const char *folder, char *const *command, const struct listener *listener)
{
    struct bundle bundle;
    TRY(bundle_open(folder, &bundle));
    struct error *error = bundle_check(&bundle, "");
    struct run run = {.bundle = &bundle, .command = command, .listener = listener};
    for (size_t i = 0; i < bundle.files.count && !error; i++)
        use_file(&run, &bundle.files.items[i]);
    bundle_close(&bundle);
    return error;
}
