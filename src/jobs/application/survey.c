/* Reads from each form of profile which builds it knows and how much they ran, and finds those builds on this
 * machine. */
#include "jobs/application/survey.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "jobs/bundle/bundle.h"
#include "jobs/files/input.h"
#include "jobs/read/perf_data.h"
#include "recording/perf/perf_file.h"
#include "rewrite/profile/saved/saved_profile.h"

#include <string.h>

/* Counts and samples are weighed against each other by these. */
static const double NANOSECONDS_PER_INSTRUCTION = 0.5;
static const double USUAL_PERIOD = 250000; /* of perf's samples that are not taken by time */

/* What one profile says of one file. */
struct sighting {
    const char *profile;
    const char *path; /* where the file, or a rewrite of it, was */
    const struct build_id *id;
    double nanoseconds;
    bool fits_other_builds;
};

static bool is_build(const char *path, const struct build_id *wanted)
{
    struct image image = {0};
    if (file_is_regular(path))
        error_destroy(open_input(path, &image));
    struct build_id id = image.path ? image_build_id(&image) : (struct build_id){0};
    image_close(&image);
    return id.size && build_ids_equal(&id, wanted);
}

/* The real path of the build that was seen, or NULL. The process may have had an optimized copy in a bundle's root/ or
 * in a mirror, and then the original's path is the end of the copy's. */
static char *find_build(const struct application_files *files, const struct sighting *seen)
{
    vector_for_each (file, &files->all)
        if (file->is_named && is_build(file->path, seen->id))
            return text_copy(file->path);
    for (const char *path = seen->path; path; path = *path ? strchr(path + 1, '/') : NULL)
        if (is_build(path, seen->id))
            return realpath(path, NULL);
    return NULL;
}

/* Says why a file that was seen cannot be optimized from the profile. */
static void leave_unmatched(struct application_file *file)
{
    struct image image;
    if (!file_is_regular(file->path)) {
        leave_file(file, "is not on this machine; name a copy of that build with --in");
        return;
    }
    error_destroy(leave_file_on_error(file, open_input(file->path, &image)));
    leave_file(file, "is another build than the profile's; record it again, or use a saved profile with --allow-stale");
    image_close(&image);
}

/* Until all profiles are read, a file's `share` holds nanoseconds. A file that they know only as another build keeps
 * an empty list of profiles. */
static void add_sighting(struct application_files *files, const struct sighting *seen)
{
    if (seen->nanoseconds <= 0)
        return;
    if (seen->path[0] == '[') {
        application_file_at(files, strcmp(seen->path, JIT_PATH) == 0 ? JIT_PATH : KERNEL_PATH)->share +=
            seen->nanoseconds;
        return;
    }
    char *found = find_build(files, seen);
    char *path = found ? found : realpath(seen->path, NULL);
    struct application_file *file = application_file_at(files, path ? path : seen->path);
    file->share += seen->nanoseconds;
    bool is_listed = file->profiles.count && *vector_last(&file->profiles) == seen->profile;
    if (!is_listed && (found || (path && seen->fits_other_builds)))
        vector_push(&file->profiles, (char *)seen->profile);
    free(path);
}

static void survey_sample_set(const char *profile, const struct sample_set *set, struct application_files *files)
{
    double period = set->period ? (double)set->period : USUAL_PERIOD;
    uint64_t *counts = sample_set_count_by_file(set);
    for (size_t i = 0; i < set->files.count; i++)
        add_sighting(files, &(struct sighting){profile, set->files.items[i].path, &set->files.items[i].id,
                                               period * (double)counts[i]});
    add_sighting(files, &(struct sighting){profile, JIT_PATH, NULL, period * (double)counts[set->files.count]});
    free(counts);
}

/* The profile may be of a process under `graft run`, whose files lie in the bundle that is about to be replaced. */
static void list_earlier_outputs(const char *folder, text_vector *paths)
{
    struct bundle bundle;
    error_destroy(bundle_open(folder, &bundle));
    vector_for_each (file, &bundle.files)
        vector_push(paths, bundle_optimized_path(&bundle, file));
    bundle_close(&bundle);
}

static struct error *survey_samples(const char *profile, struct application_files *files)
{
    sample_set_vector sets = {0};
    text_vector spare_files = {0};
    list_earlier_outputs(files->options->output, &spare_files);
    struct error *error = read_samples_with_spares(profile, &spare_files, &sets);
    texts_deinit(&spare_files);
    for (size_t i = 0; !error && i < sets.count; i++)
        survey_sample_set(profile, &sets.items[i], files);
    sample_sets_deinit(&sets);
    return error;
}

static struct error *survey_module(const char *profile, const struct module *module, struct application_files *files)
{
    counted_function_vector functions = {0};
    struct sighting seen = {profile, module->path, &module->header.build_id};
    struct error *error = module_read_functions(module, false, &functions);
    vector_for_each (function, &functions)
        seen.nanoseconds += NANOSECONDS_PER_INSTRUCTION * (double)function->instructions;
    counted_functions_deinit(&functions);
    if (!error)
        add_sighting(files, &seen);
    return error_about(profile, error);
}

static struct error *survey_counts(const char *profile, struct application_files *files)
{
    struct counts_recording recording = {0};
    struct error *error = counts_recording_add_folder(&recording, profile);
    for (size_t i = 0; !error && i < recording.modules.count; i++)
        error = survey_module(profile, &recording.modules.items[i], files);
    counts_recording_deinit(&recording);
    return error;
}

static struct error *survey_saved(const char *profile, struct span bytes, struct application_files *files)
{
    struct saved_profile saved;
    struct error *error = saved_profile_decode(bytes, &saved);
    if (!error)
        add_sighting(files, &(struct sighting){profile, saved.path, &saved.build_id,
                                               NANOSECONDS_PER_INSTRUCTION * (double)saved.profile.instructions,
                                               files->options->allows_stale});
    saved_profile_deinit(&saved);
    return error;
}

/* An .fdata file does not say which file it describes, so it can only be meant for a single named one. */
static struct error *survey_nameless(const char *profile, struct application_files *files)
{
    if (files->named_count != 1)
        return error_create("is no recording, saved profile or perf.data; for an .fdata file, name its program with "
                            "one --in");
    vector_push(&files->all.items[0].profiles, (char *)profile);
    return NULL;
}

static struct error *survey_file(const char *profile, struct application_files *files)
{
    struct span bytes;
    TRY(file_map_finished(profile, &bytes));
    struct error *error =
        is_saved_profile(bytes) ? survey_saved(profile, bytes, files) : survey_nameless(profile, files);
    file_unmap(bytes);
    return error_about(profile, error);
}

static struct error *survey_profile(const char *profile, struct application_files *files)
{
    enum recording_kind kind;
    files->options->training.listener->note("reading %s", profile);
    if (file_is_regular(profile) && !is_perf_file(profile))
        return survey_file(profile, files);
    TRY(source_kind_of(profile, &kind));
    if (kind == RECORDING_COUNTS || kind == RECORDING_SAMPLES)
        return kind == RECORDING_COUNTS ? survey_counts(profile, files) : survey_samples(profile, files);
    return error_create("%s: is a `%s` recording, which is no profile; record `counts` or `samples`", profile,
                        recording_kind_name(kind));
}

struct error *survey_profiles(const text_vector *paths, struct application_files *files)
{
    double total = 0;
    vector_for_each (path, paths)
        TRY(survey_profile(*path, files));
    vector_for_each (file, &files->all)
        total += file->share;
    vector_for_each (file, &files->all) {
        file->share /= total > 0 ? total : 1;
        if (file->profiles.count || file->path[0] == '[' || files->options->training.workload.command)
            continue;
        /* Reading all profiles for a named file either matches a stale one, or explains best what is wrong. */
        for (size_t i = 0; file->is_named && i < paths->count; i++)
            vector_push(&file->profiles, paths->items[i]);
        if (!file->is_named)
            leave_unmatched(file);
    }
    return NULL;
}
