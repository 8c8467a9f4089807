/* The job of `graft refresh`: optimizes the new builds of a bundle's files, with no training.
 *
 * The bundle keeps the profile that was trained, and each build is matched to that one. Keeping the matched profile
 * instead would lose a little with every upgrade. */
#include "base/files/rooted.h"
#include "base/memory.h"
#include "jobs/bundle/draft.h"
#include "jobs/deploy/deployment.h"
#include "jobs/deploy/successor.h"
#include "jobs/optimize/kept_options.h"
#include "jobs/read/profiles.h"

#include <string.h>

struct job {
    const struct deployment *deployment;
    struct bundle bundle;
    text_vector new_builds; /* for each of the bundle's files, the real path of the build to optimize, or NULL */
    struct selection selection;
    struct optimizer_settings settings;
    struct bundle_draft draft;
    file_report_vector refreshed;
    struct error *refusal; /* why a file could not be optimized */
};

/* Whether another of the bundle's files is, or is about to be, the one at this place. */
static bool is_taken(const struct job *job, const struct bundle_file *file, const char *place)
{
    const struct bundle_file *other = bundle_find(&job->bundle, place + strlen(job->deployment->root));
    vector_for_each (build, &job->new_builds)
        if (*build && !strcmp(*build, place))
            return true;
    return other && other != file;
}

/* Returns whether there is any. */
static bool find_new_builds(struct job *job)
{
    const char *root = job->deployment->root;
    bool has_any = false;
    vector_for_each (file, &job->bundle.files) {
        enum file_state state = bundle_file_status(file, root).state;
        char *place = state == FILE_STALE     ? root_resolve(root, file->path)
                      : state == FILE_MISSING ? find_successor(file, root)
                                              : NULL;
        if (place && is_taken(job, file, place)) {
            free(place);
            place = NULL;
        }
        vector_push(&job->new_builds, place);
        has_any |= place != NULL;
    }
    return has_any;
}

static struct error *optimize_build(const struct job *job, const char *place, char *profile, const char *output,
                                    struct optimizer *optimizer)
{
    const text_vector profiles = {&profile, 1};
    const struct profile_sources sources = {&profiles, NULL, job->deployment->listener, &optimizer->matched_share};
    struct optimize_summary summary;
    TRY(optimizer_init(place, &job->settings, job->deployment->listener, optimizer));
    TRY(optimizer_load(optimizer));
    TRY(read_profiles(&sources, &optimizer->program, &optimizer->profile));
    TRY(optimizer_plan(optimizer, &summary));
    return optimizer_write(optimizer, output);
}

static void note_refusal(struct job *job, struct error *refusal)
{
    if (job->refusal)
        job->deployment->listener->warn("%s", refusal->message);
    job->refusal = error_first(job->refusal, refusal);
}

static void note_success(struct job *job, const struct bundle_file *file, double matched_share)
{
    struct file_report *report = report_on(&job->refreshed, vector_last(&job->draft.bundle.files)->path);
    report->was_refreshed = true;
    report->matched_share = matched_share;
    report->previous_path = strcmp(report->path, file->path) != 0 ? text_copy(file->path) : NULL;
}

static struct error *refresh_file(struct job *job, const struct bundle_file *file, const char *place)
{
    struct optimizer optimizer;
    char *profile = bundle_profile_path(&job->bundle, file);
    char *output = text_format("%s/optimized", job->draft.work);
    struct error *refusal = optimize_build(job, place, profile, output, &optimizer);
    struct error *error = refusal ? bundle_draft_keep(&job->draft, &job->bundle, file)
                                  : bundle_draft_renew(&job->draft, &job->bundle, file, &optimizer.image, output);
    if (refusal)
        note_refusal(job, refusal);
    else if (!error)
        note_success(job, file, optimizer.matched_share);
    optimizer_deinit(&optimizer);
    free(output);
    free(profile);
    return error;
}

/* Publishes a new bundle if any file could be refreshed, and opens that in the old one's place. */
static struct error *rewrite_bundle(struct job *job)
{
    struct bundle *bundle = &job->bundle;
    TRY(error_about(bundle->folder, settings_from_words(&bundle->options, &job->selection, &job->settings)));
    TRY(bundle_draft_init(bundle->folder, &job->draft));
    job->draft.root = job->deployment->root;
    job->draft.keeps_owner = true;
    vector_for_each (option, &bundle->options)
        vector_push(&job->draft.bundle.options, text_copy(*option));
    for (size_t i = 0; i < bundle->files.count; i++) {
        const struct bundle_file *file = &bundle->files.items[i];
        const char *place = job->new_builds.items[i];
        TRY(place ? refresh_file(job, file, place) : bundle_draft_keep(&job->draft, bundle, file));
    }
    if (!job->refreshed.count)
        return NULL;
    TRY(bundle_draft_publish(&job->draft));
    bundle_close(bundle);
    return bundle_open_locked(job->draft.destination, bundle);
}

static struct error *run(struct job *job, bool installs, file_report_vector *reports)
{
    const struct deployment *deployment = job->deployment;
    TRY(bundle_open_locked(deployment->bundle, &job->bundle));
    TRY(bundle_check_contents(&job->bundle));
    TRY(bundle_check(&job->bundle, deployment->root));
    if (find_new_builds(job))
        TRY(rewrite_bundle(job));
    report_states(&job->bundle, deployment->root, reports);
    vector_for_each (refreshed, &job->refreshed) {
        struct file_report *report = report_on(reports, refreshed->path);
        report->was_refreshed = true;
        report->matched_share = refreshed->matched_share;
        report->previous_path = refreshed->previous_path ? text_copy(refreshed->previous_path) : NULL;
    }
    return installs ? install_current_files(deployment, &job->bundle, reports) : NULL;
}

struct error *bundle_refresh(const struct deployment *deployment, bool installs, file_report_vector *reports)
{
    struct job job = {.deployment = deployment};
    struct error *error = run(&job, installs, reports);
    file_reports_deinit(&job.refreshed);
    bundle_draft_deinit(&job.draft);
    selection_deinit(&job.selection);
    texts_deinit(&job.new_builds);
    bundle_close(&job.bundle);
    return error_first(error, job.refusal);
}
