/* Chooses an application's files, optimizes them one by one into a draft of the bundle, and publishes that. */
#include "jobs/application/application.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "jobs/application/runs.h"
#include "jobs/application/survey.h"
#include "jobs/bundle/draft.h"
#include "jobs/optimize/kept_options.h"
#include "jobs/optimize/profile_folders.h"
#include "jobs/read/profiles.h"

#include <sys/stat.h>
#include <unistd.h>

struct application_job {
    const struct optimize_options *options;
    struct application_files *files;
    text_vector profiles; /* the paths of the earlier profiles */
    struct runs runs;
    struct bundle_draft draft;
};

/* Opens the file, and gathers its profile. The optimizer needs optimizer_deinit even after a failure. */
static struct error *load_with_profile(const struct application_job *job, struct application_file *file,
                                       struct optimizer *optimizer)
{
    const struct optimize_options *options = job->options;
    TRY(optimizer_init(file->path, &options->settings, options->training.listener, optimizer));
    TRY(optimizer_load(optimizer));
    char *earlier_output = text_format("%s/" BUNDLE_ROOT "%s", options->output, file->path);
    const struct profile_sources sources = {&file->profiles, earlier_output, optimizer->listener,
                                            options->allows_stale ? &optimizer->matched_share : NULL};
    struct error *error = read_profiles(&sources, &optimizer->program, &optimizer->profile);
    free(earlier_output);
    if (error || !job->runs.files)
        return error;
    return runs_add_profile(&job->runs, file, &optimizer->program, &optimizer->profile);
}

/* Writes the profile and the optimized file, unless the file turns out not to be worth it. */
static struct error *rewrite(const struct application_job *job, struct application_file *file,
                             struct optimizer *optimizer, const char *output, const char *profile)
{
    TRY(load_with_profile(job, file, optimizer));
    TRY(save_profile(&optimizer->profile, &optimizer->program, profile));
    TRY(optimizer_plan(optimizer, &file->summary));
    judge_forecast(file);
    return file->reason ? NULL : optimizer_write(optimizer, output);
}

static struct error *add_to_bundle(struct application_job *job, struct application_file *file)
{
    struct optimizer optimizer;
    char *output = text_format("%s/%s", job->draft.work, path_base_name(file->path));
    char *profile = text_format("%s.profile", output);
    job->options->training.listener->note("optimizing %s", file->path);
    struct error *error = leave_file_on_error(file, rewrite(job, file, &optimizer, output, profile));
    if (!error && !file->reason) {
        error = bundle_draft_add(&job->draft, &optimizer.image, file->share, output, profile);
        file->is_optimized = true;
        job->files->optimized_count++;
    }
    optimizer_deinit(&optimizer);
    release_free_memory();
    free(profile);
    free(output);
    return error;
}

static bool keep_profile(const struct application_job *job, struct application_file *file, const char *folder)
{
    struct optimizer optimizer;
    char *stem = text_format("%s/%s", folder, path_base_name(file->path));
    char *path = path_for_kept_profile(stem, ".profile");
    struct error *error = load_with_profile(job, file, &optimizer);
    if (!error)
        error = save_profile(&optimizer.profile, &optimizer.program, path);
    bool is_kept = !error;
    error_destroy(error);
    optimizer_deinit(&optimizer);
    free(path);
    free(stem);
    return is_kept;
}

/* Saves the profiles of a failed run in a folder beside the bundle's place, and adds to the error how to use them. */
static struct error *keep_profiles(const struct application_job *job, struct error *failure)
{
    if (!job->files->named_count && !time_sampler_has_enough(&job->runs.times))
        return failure;
    char *folder = path_for_kept_profile(job->draft.destination, ".profiles");
    bool has_folder = mkdir(folder, ACCESSPERMS) == 0;
    bool has_profiles = false;
    vector_for_each (file, &job->files->all)
        has_profiles |= has_folder && !file->reason && keep_profile(job, file, folder);
    if (has_profiles)
        failure = error_first(error_create("%s, or use what it recorded: give --profile %s in place of the command",
                                           failure->message, folder),
                              failure);
    else if (has_folder)
        rmdir(folder);
    free(folder);
    return failure;
}

static struct error *choose_files(struct application_job *job, const text_vector *names)
{
    vector_for_each (name, names)
        TRY(add_named_file(job->files, *name));
    list_profiles(job->options->profiles, &job->profiles);
    TRY(survey_profiles(&job->profiles, job->files));
    if (!job->options->training.workload.command) {
        judge_files(job->files, MIN_SHARE);
        return NULL;
    }
    struct error *failure = runs_perform(job->files, &job->runs);
    return failure && job->runs.has_run ? keep_profiles(job, failure) : failure;
}

static struct error *run(struct application_job *job, const text_vector *names)
{
    const struct optimize_options *options = job->options;
    TRY(bundle_draft_init(options->output, &job->draft));
    settings_to_words(&options->settings, &job->draft.bundle.options);
    TRY(choose_files(job, names));
    vector_for_each (file, &job->files->all)
        if (!file->reason)
            TRY(add_to_bundle(job, file));
    selection_warn_of_unmatched(options->settings.selection, options->training.listener);
    return job->files->optimized_count ? bundle_draft_publish(&job->draft) : NULL;
}

struct error *optimize_application(const struct optimize_options *options, const text_vector *names,
                                   struct application_files *files)
{
    *files = (struct application_files){options};
    struct application_job job = {options, files};
    struct error *error = run(&job, names);
    runs_deinit(&job.runs);
    bundle_draft_deinit(&job.draft);
    texts_deinit(&job.profiles);
    return error;
}
