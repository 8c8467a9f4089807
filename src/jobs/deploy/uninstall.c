/* The job of `graft uninstall`: puts saved originals back. It goes by the system's list of installations and takes no
 * bytes from the bundle, which may have been refreshed, moved or removed since it was installed. */
#include "base/files/path.h"
#include "base/files/rooted.h"
#include "jobs/deploy/restore.h"

#include <errno.h>
#include <string.h>

struct job {
    const struct deployment *deployment;
    struct bundle bundle; /* zeroed if its folder is gone */
    char *folder;
    struct installer installer;
    file_report_vector *reports;
};

/* An installation is this bundle's if it came from this folder or has this very file. So is one of the same path whose
 * own bundle is no longer there. */
static bool is_ours(const struct job *job, const struct installation *installation)
{
    const struct bundle_file *file = file_of_installation(&job->bundle, job->deployment->root, installation);
    return !strcmp(installation->bundle, job->folder) ||
           (file && (sha256_equal(&file->optimized, &installation->optimized) || !is_bundle(installation->bundle)));
}

/* One file that cannot be put back does not hold up the others. */
static struct error *restore_all(struct job *job)
{
    const struct listener *listener = job->deployment->listener;
    struct error *error = NULL;
    TRY(installer_begin(job->deployment->root, &job->installer));
    vector_for_each (installation, &job->installer.installations) {
        if (!installation_is_live(&job->installer, installation))
            continue;
        if (is_ours(job, installation))
            error = error_first(error, restore_original(&job->installer, installation, &job->bundle, job->reports));
        else if (file_of_installation(&job->bundle, job->deployment->root, installation))
            listener->warn("%s: stays, since it was installed from %s", *installation->names.items,
                           installation->bundle);
    }
    report_states(&job->bundle, job->deployment->root, job->reports);
    return error_first(error, installer_end(&job->installer));
}

static const struct file_report *first_installed(const file_report_vector *reports)
{
    vector_for_each (report, reports)
        if (report->status.is_installed)
            return report;
    return NULL;
}

/* Where nothing was ever installed, nothing is written, not even a lock. */
static struct error *run(struct job *job)
{
    const char *root = job->deployment->root;
    char *folder = root_resolve(root, INSTALLATIONS_FOLDER);
    bool has_folder = folder || errno != ENOENT;
    free(folder);
    report_states(&job->bundle, root, job->reports);
    if (has_folder || first_installed(job->reports))
        TRY(restore_all(job));
    const struct file_report *left = first_installed(job->reports);
    if (left)
        return error_create("%s%s: was not put there by `graft install`, so no original was saved; reinstall it from "
                            "its package",
                            root, left->path);
    return NULL;
}

static bool was_installed_from(const char *folder, const char *root)
{
    installation_vector installations = {0};
    struct error *error = installations_read(root, &installations);
    bool is_listed = false;
    vector_for_each (installation, &installations)
        is_listed |= !error && !strcmp(installation->bundle, folder);
    error_destroy(error);
    installations_deinit(&installations);
    return is_listed;
}

/* A bundle that is gone is known by its folder's name alone. */
static struct error *open_if_there(struct job *job)
{
    const char *name = job->deployment->bundle;
    char *real = realpath(name, NULL);
    job->folder = real ? real : path_resolved(name);
    bool is_listed = was_installed_from(job->folder, job->deployment->root);
    struct error *error = is_listed && !is_bundle(name) ? NULL : bundle_open(name, &job->bundle);
    if (!error || !is_listed)
        return error;
    struct error *with_remedy =
        error_create("%s; or move the folder away, and uninstall it by its old name", error->message);
    error_destroy(error);
    return with_remedy;
}

struct error *bundle_uninstall(const struct deployment *deployment, file_report_vector *reports)
{
    struct job job = {.deployment = deployment, .reports = reports};
    struct error *error = open_if_there(&job);
    error = error ? error : run(&job);
    bundle_close(&job.bundle);
    free(job.folder);
    return error;
}
