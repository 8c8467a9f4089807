/* Chooses an application's files, optimizes them one by one into a draft of the bundle, and publishes that. */
#include "jobs/application/application.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "jobs/application/runs.h"
#include "jobs/application/survey.h"
#include "jobs/bundle/draft.h"
#include "jobs/optimize/heap_advice.h"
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
    struct tuner tuner; /* with --tune */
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

/* The places in the draft's work folder for a file's output and its profile. The caller frees the results. */
static char *work_path(const struct application_job *job, const struct application_file *file, const char *suffix)
{
    return text_format("%s/%td-%s%s", job->draft.work, file - job->files->all.items, path_base_name(file->path),
                       suffix);
}

static struct error *add_to_bundle(struct application_job *job, struct application_file *file,
                                   const struct image *original, const char *output, const char *profile)
{
    file->is_optimized = true;
    job->files->optimized_count++;
    return bundle_draft_add(&job->draft, original, file->share, output, profile);
}

/* Writes the profile and the optimized file, unless the file turns out not to be worth it. With --tune, the tuner
 * writes the file's variants instead. */
static struct error *rewrite(struct application_job *job, struct application_file *file, struct optimizer *optimizer,
                             const char *output, const char *profile)
{
    TRY(load_with_profile(job, file, optimizer));
    TRY(save_profile(&optimizer->profile, &optimizer->program, profile));
    TRY(optimizer_plan(optimizer, &file->summary));
    judge_forecast(file);
    if (file->reason)
        return NULL;
    if (job->options->tune)
        return tuner_add(&job->tuner, optimizer,
                         &(struct tuned_input){file->path, profile, file->summary, file->share, !file->is_named});
    file->can_hook_heap =
        faults_suggest_huge_heap(&job->runs.first, &job->runs.times, 0) && !optimizer_huge_heap_obstacle(optimizer);
    return optimizer_write(optimizer, output);
}

static struct error *optimize_file(struct application_job *job, struct application_file *file)
{
    struct optimizer optimizer;
    char *output = work_path(job, file, "");
    char *profile = work_path(job, file, ".profile");
    job->options->training.listener->note("optimizing %s", file->path);
    struct error *error = leave_file_on_error(file, rewrite(job, file, &optimizer, output, profile));
    if (!error && !file->reason && !job->options->tune)
        error = add_to_bundle(job, file, &optimizer.image, output, profile);
    optimizer_deinit(&optimizer);
    release_free_memory();
    free(profile);
    free(output);
    return error;
}

static struct error *take_tuned_file(struct application_job *job, const struct tuned_file *tuned)
{
    struct application_file *file = application_file_at(job->files, tuned->path);
    file->gain = tuned->gain;
    if (tuned->is_dropped) {
        leave_file(file, "was measured, and gains nothing: with it, the command is %.3f times as fast (%.3f to %.3f)",
                   tuned->gain.speedup.value, tuned->gain.speedup.low, tuned->gain.speedup.high);
        return NULL;
    }
    struct image original;
    char *output = work_path(job, file, "");
    struct error *error = tuner_write(&job->tuner, tuned, output, &original, &file->summary);
    if (!error)
        error = add_to_bundle(job, file, &original, output, tuned->profile);
    image_close(&original);
    free(output);
    return error;
}

static bool should_suggest_huge_heap(const struct application_job *job)
{
    uint64_t own_faults = 0;
    bool can_hook = false;
    vector_for_each (file, &job->files->all) {
        own_faults += file->was_counted_first ? faults_of_counting_copy(file->size, &file->summary) : 0;
        can_hook |= file->is_optimized && file->can_hook_heap;
    }
    return can_hook && !job->options->settings.has_huge_heap &&
           faults_suggest_huge_heap(&job->runs.first, &job->runs.times, own_faults);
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

static struct error *tune(struct application_job *job)
{
    if (!job->tuner.files.count)
        return NULL;
    struct error *failure = tuner_choose(&job->tuner, &job->runs.input, &job->runs.first);
    if (failure)
        return keep_profiles(job, failure);
    vector_for_each (tuned, &job->tuner.files)
        TRY(take_tuned_file(job, tuned));
    return NULL;
}

static struct error *run(struct application_job *job, const text_vector *names)
{
    const struct optimize_options *options = job->options;
    TRY(bundle_draft_init(options->output, &job->draft));
    if (options->tune)
        TRY(tuner_init(options, &job->files->tuning, &job->tuner));
    TRY(choose_files(job, names));
    vector_for_each (file, &job->files->all)
        if (!file->reason)
            TRY(optimize_file(job, file));
    selection_warn_of_unmatched(options->settings.selection, options->training.listener);
    TRY(tune(job));
    const struct optimizer_settings settings = settings_with_choices(&options->settings, job->tuner.chosen);
    settings_to_words(&settings, &job->draft.bundle.options);
    job->files->suggests_huge_heap = should_suggest_huge_heap(job);
    return job->files->optimized_count ? bundle_draft_publish(&job->draft) : NULL;
}

struct error *optimize_application(const struct optimize_options *options, const text_vector *names,
                                   struct application_files *files)
{
    *files = (struct application_files){options};
    struct application_job job = {options, files};
    struct error *error = run(&job, names);
    tuner_deinit(&job.tuner);
    runs_deinit(&job.runs);
    bundle_draft_deinit(&job.draft);
    texts_deinit(&job.profiles);
    return error;
}
