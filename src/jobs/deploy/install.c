/* The job of `graft install`: puts a bundle's files in their originals' places. Nothing is diverted, so an upgrade
 * simply overwrites an optimized file. */
#include "base/files/rooted.h"
#include "base/memory.h"
#include "jobs/deploy/hard_links.h"
#include "jobs/deploy/restore.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* The installing of one file. */
struct job {
    const struct deployment *deployment;
    const struct bundle *bundle;
    const struct bundle_file *file;
    struct installer *installer;
    const char *name;      /* the file's real path in the root */
    text_vector names;     /* that, and its hard links */
    target_vector targets; /* the names that may be replaced */
    uint64_t lost_links;
};

static bool is_about(const struct installation *installation, const struct job *job)
{
    return sha256_equal(&installation->original, &job->file->original) && has_name(&installation->names, job->name);
}

/* A killed run may have parted the links, so the names that it listed count too. */
static void gather_names(struct job *job)
{
    add_name(&job->names, job->name);
    vector_for_each (installation, &job->installer->installations)
        for (size_t i = 0; is_about(installation, job) && i < installation->names.count; i++)
            add_name(&job->names, installation->names.items[i]);
    job->lost_links = find_hard_links(job->deployment->root, job->name, &job->names);
}

static const struct target *target_holding(const struct job *job, const struct sha256 *contents)
{
    vector_for_each (target, &job->targets)
        if (sha256_equal(&target->contents, contents))
            return target;
    return NULL;
}

static bool has_work(const struct job *job)
{
    vector_for_each (target, &job->targets)
        if (!sha256_equal(&target->contents, &job->file->optimized))
            return true;
    return false;
}

static struct error *secure_original(const struct job *job)
{
    const struct target *original = target_holding(job, &job->file->original);
    if (original)
        return installer_save_original(job->installer, original);
    char *saved;
    TRY(error_about(job->targets.items[0].path,
                    find_saved_original(job->deployment->root, &job->file->original, &saved)));
    free(saved);
    return NULL;
}

/* Lists the installation, unless it is listed just so. The entry of a file that another bundle installed stays until
 * that file is gone. */
static struct error *list_installation(const struct job *job)
{
    installation_vector *installations = &job->installer->installations;
    struct installation *entry = NULL;
    vector_for_each (installation, installations)
        if (is_about(installation, job) && sha256_equal(&installation->optimized, &job->file->optimized))
            entry = installation;
    if (entry && entry->names.count == job->names.count && !strcmp(entry->bundle, job->bundle->folder))
        return NULL;
    if (!entry) {
        vector_push(installations,
                    (struct installation){.original = job->file->original, .optimized = job->file->optimized});
        entry = vector_last(installations);
    }
    free(entry->bundle);
    entry->bundle = text_copy(job->bundle->folder);
    vector_for_each (name, &job->names)
        add_name(&entry->names, *name);
    return installations_write(job->deployment->root, installations);
}

static void warn_of_side_effects(const struct job *job)
{
    const struct listener *listener = job->deployment->listener;
    vector_for_each (other, &job->installer->installations)
        if (is_about(other, job) && target_holding(job, &other->optimized) &&
            strcmp(other->bundle, job->bundle->folder) != 0)
            listener->warn("%s: was installed from %s, and now is from this bundle", job->file->path, other->bundle);
    if (job->lost_links)
        listener->warn("%s: %" PRIu64 " of its hard links could not be found in %s/, and keep the original",
                       job->file->path, job->lost_links, job->deployment->root);
}

static struct error *replace(const struct job *job)
{
    int source;
    TRY(bundle_open_optimized(job->bundle, job->file, &source));
    struct error *error = replace_targets(&job->targets, source, &job->file->optimized);
    close(source);
    if (!error)
        warn_of_side_effects(job);
    return error;
}

static struct error *run(struct job *job, struct file_report *report)
{
    gather_names(job);
    TRY(installer_check_uncovered(job->installer, &job->names));
    installer_open_targets(job->installer, &job->names, &job->file->original, &job->targets);
    if (!job->targets.count && report->status.is_installed)
        return NULL; /* it was copied there, as into an image, and no original is left to save */
    if (!job->targets.count)
        return error_create("%s%s: cannot be read, or has just changed; run again as root", job->deployment->root,
                            job->name);
    if (!has_work(job))
        return list_installation(job);
    TRY(secure_original(job));
    TRY(list_installation(job));
    TRY(replace(job));
    report->was_replaced = true;
    return NULL;
}

static struct error *install_file(struct job job, struct file_report *report)
{
    const char *root = job.deployment->root;
    char *place = root_resolve(root, job.file->path);
    if (!place)
        return error_from_errno("%s%s", root, job.file->path);
    job.name = place + strlen(root);
    struct error *error = run(&job, report);
    targets_deinit(&job.targets);
    texts_deinit(&job.names);
    free(place);
    return error;
}

/* A bundle that was made anew may lack a file that its earlier version installed. */
static struct error *restore_dropped_files(struct installer *installer, const struct bundle *bundle,
                                           file_report_vector *reports)
{
    vector_for_each (installation, &installer->installations)
        if (!strcmp(installation->bundle, bundle->folder) &&
            !file_of_installation(bundle, installer->root, installation) &&
            installation_is_live(installer, installation))
            TRY(restore_original(installer, installation, bundle, reports));
    return NULL;
}

struct error *install_current_files(const struct deployment *deployment, const struct bundle *bundle,
                                    file_report_vector *reports)
{
    struct installer installer;
    struct error *error = NULL;
    TRY(installer_begin(deployment->root, &installer));
    report_states(bundle, deployment->root, reports);
    for (size_t i = 0; i < bundle->files.count && !error; i++) {
        const struct bundle_file *file = &bundle->files.items[i];
        struct file_report *report = report_on(reports, file->path);
        deployment->listener->progress("installing", file->path, i, bundle->files.count);
        if (report->status.state == FILE_CURRENT)
            error = install_file((struct job){deployment, bundle, file, &installer}, report);
    }
    error = error ? error : restore_dropped_files(&installer, bundle, reports);
    report_states(bundle, deployment->root, reports);
    return error_first(error, installer_end(&installer));
}

static struct error *check_all_installed(const struct deployment *deployment, const file_report_vector *reports)
{
    size_t missing = 0;
    vector_for_each (report, reports) {
        missing += report->status.state == FILE_MISSING;
        if (report->status.is_unreadable)
            return error_create("%s%s: cannot be read, so it was not replaced; run Graft as root", deployment->root,
                                report->path);
        if (report->status.state == FILE_STALE)
            return error_create("%s%s: is stale, so it was not replaced; run `graft refresh --install` on %s",
                                deployment->root, report->path, deployment->bundle);
    }
    if (missing && missing == reports->count)
        return error_create("%s: all of its files are missing in %s/; install the application first, or run `graft "
                            "refresh` if an upgrade renamed them",
                            deployment->bundle, deployment->root);
    return NULL;
}

struct error *bundle_install(const struct deployment *deployment, file_report_vector *reports)
{
    struct bundle bundle;
    TRY(bundle_open_locked(deployment->bundle, &bundle));
    struct error *error = bundle_check_contents(&bundle);
    error = error ? error : bundle_check(&bundle, deployment->root);
    error = error ? error : install_current_files(deployment, &bundle, reports);
    bundle_close(&bundle);
    return error ? error : check_all_installed(deployment, reports);
}
