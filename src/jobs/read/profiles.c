/* Tells the forms of profile apart, checks that each is of the right build, and adds them up. */
#include "jobs/read/profiles.h"

#include "base/files/file.h"
#include "base/text_lines.h"
#include "recording/perf/perf_file.h"
#include "rewrite/profile/fdata.h"
#include "rewrite/profile/saved/stale.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

static const double MAX_UNSEEN_SHARE = 0.05;
static const double LOW_MATCHED_SHARE = 0.5;
static const double MIN_MATCHED_SHARE = 0.05; /* less than this is found in any two programs by chance */

/* Adds up several sources. Samples are gathered from all of them before any flow is inferred. Branches are turned into
 * flow a source at a time, since sources differ in how they tell which branches fell through. */
struct gatherer {
    const struct profile_sources *sources;
    const struct program *program;
    struct profile *profile;
    struct raw_profile raw;
};

static struct error *add_counts(const struct gatherer *gatherer, const char *path)
{
    struct counts_recording recording = {0};
    struct error *error = counts_recording_add_folder(&recording, path);
    if (!error)
        error = profile_add_counts(gatherer->profile, &recording, path, gatherer->program->image);
    counts_recording_deinit(&recording);
    return error;
}

static struct error *lacks_build(const sample_set_vector *sets, const char *path, const struct image *image)
{
    vector_for_each (set, sets)
        vector_for_each (file, &set->files)
            if (strcmp(path_base_name(file->path), path_base_name(image->path)) == 0)
                return file->id.size ? profile_of_other_build(path, file->path, &file->id, image)
                                     : error_create("%s: has no build ID for %s, which has changed or gone since; "
                                                    "record again, with `perf record --buildid-mmap`",
                                                    path, file->path);
    return error_create(
        "%s: has no samples in %s, nor in a rewrite of it that is still there; record a run that uses it", path,
        image->path);
}

static struct error *add_samples(struct gatherer *gatherer, const char *path)
{
    struct raw_profile *raw = &gatherer->raw;
    sample_set_vector sets = {0};
    text_vector spare_files = {0};
    vector_push(&spare_files, raw->image->path);
    if (gatherer->sources->earlier_output)
        vector_push(&spare_files, (char *)gatherer->sources->earlier_output);
    vector_push(&sets, (struct sample_set){0});
    struct error *error =
        is_perf_file(path) ? read_perf_raw_profile(path, &spare_files, raw, sets.items) : sample_sets_read(path, &sets);
    bool knows_build = raw->branches.count;
    for (size_t i = 0; !error && i < sets.count; i++)
        knows_build |= raw_profile_add_stacks(raw, &sets.items[i]);
    if (!error && !knows_build)
        error = lacks_build(&sets, path, raw->image);
    vector_deinit(&spare_files);
    while (!error && gatherer->sources->samples && sets.count)
        vector_push(gatherer->sources->samples, sets.items[--sets.count]);
    sample_sets_deinit(&sets);
    return error;
}

static struct error *judge_fit(const struct gatherer *gatherer, const char *path, struct fdata_fit fit)
{
    const char *file = gatherer->program->image->path;
    if (!fit.records)
        return error_create("holds no records; record a run that uses %s", file);
    if (2 * fit.misfits > fit.records)
        return error_create("%" PRIu64 " of its %" PRIu64 " records fit no code of %s, first on line %" PRIu64
                            "; it must be of this very build, whose symbols must be in the file or its debug file",
                            fit.misfits, fit.records, file, fit.first_misfit);
    if (fit.misfits)
        gatherer->sources->listener->warn("%s: %" PRIu64 " of its %" PRIu64 " records fit no code of %s and are left "
                                          "out, first on line %" PRIu64 "; is it of another build?",
                                          path, fit.misfits, fit.records, file, fit.first_misfit);
    return NULL;
}

static struct error *add_fdata(struct gatherer *gatherer, const char *path, struct span text)
{
    struct fdata_fit fit = {0};
    if (!looks_like_text(text))
        return error_create("is no profile; name a recording, a saved profile, a perf.data or an .fdata file");
    TRY(fdata_read(text, gatherer->program, &gatherer->raw, &fit));
    return judge_fit(gatherer, path, fit);
}

static struct error *add_stale(const struct gatherer *gatherer, const char *path, const struct saved_profile *saved)
{
    const struct profile_sources *sources = gatherer->sources;
    const struct image *image = gatherer->program->image;
    struct build_id id = image_build_id(image);
    if (!sources->matched_share)
        return error_create("is a profile of another build: it has %s with build ID %s, but %s has %s; record this "
                            "file again, or match the profile to it with --allow-stale",
                            saved->path, build_id_format(&saved->build_id).digits, image->path,
                            build_id_format(&id).digits);
    sources->listener->progress("matching the profile to", image->path, 1, 3);
    double share = profile_add_stale(gatherer->profile, saved, gatherer->program);
    *sources->matched_share = fmin(*sources->matched_share, share);
    if (share < MIN_MATCHED_SHARE)
        return error_create("is a profile of %s, and hardly any of it fits %s; train again", saved->path, image->path);
    if (share < LOW_MATCHED_SHARE)
        sources->listener->warn("%s: only %.0f%% of it fits %s; train again for the full gain", path, 100 * share,
                                image->path);
    return NULL;
}

static struct error *add_saved(const struct gatherer *gatherer, const char *path, struct span file)
{
    struct saved_profile saved;
    struct build_id id = image_build_id(gatherer->program->image);
    struct error *error = saved_profile_decode(file, &saved);
    if (!error && build_ids_equal(&saved.build_id, &id))
        profile_add_profile(gatherer->profile, &saved.profile);
    else if (!error)
        error = add_stale(gatherer, path, &saved);
    saved_profile_deinit(&saved);
    return error;
}

/* Adds a profile that is a single file, and no perf.data. */
static struct error *add_file(struct gatherer *gatherer, const char *path)
{
    struct span file;
    TRY(file_map_finished(path, &file));
    struct error *error = is_saved_profile(file) ? add_saved(gatherer, path, file) : add_fdata(gatherer, path, file);
    file_unmap(file);
    return error_about(path, error);
}

static struct error *add_source(struct gatherer *gatherer, const char *path)
{
    struct stat status;
    enum recording_kind kind;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && !is_perf_file(path))
        return add_file(gatherer, path);
    TRY(source_kind_of(path, &kind));
    if (kind == RECORDING_COUNTS || kind == RECORDING_SAMPLES)
        return kind == RECORDING_COUNTS ? add_counts(gatherer, path) : add_samples(gatherer, path);
    return error_create("%s: is a `%s` recording, which is no profile; record `counts` or `samples`", path,
                        recording_kind_name(kind));
}

/* Adds all counts and branches to the profile. Samples stay in the raw profile, for the caller to use. */
static struct error *gather(struct gatherer *gatherer)
{
    struct raw_profile *raw = &gatherer->raw;
    vector_for_each (path, gatherer->sources->paths) {
        TRY(add_source(gatherer, *path));
        profile_add_branches(gatherer->profile, raw, gatherer->program);
        map_deinit(&raw->branches);
        map_deinit(&raw->runs);
    }
    return NULL;
}

struct error *read_profiles(const struct profile_sources *sources, const struct program *program,
                            struct profile *profile)
{
    struct gatherer gatherer = {sources, program, profile};
    raw_profile_init(program->image, &gatherer.raw);
    struct error *error = gather(&gatherer);
    double unseen = error ? 0 : raw_profile_unseen_share(&gatherer.raw, program);
    if (unseen > MAX_UNSEEN_SHARE)
        sources->listener->warn("the samples are few: about %.0f%% of the time went to functions that have none; for "
                                "the full gain, record longer or at a higher frequency",
                                100 * unseen);
    if (!error)
        profile_add_samples(profile, &gatherer.raw, program);
    raw_profile_deinit(&gatherer.raw);
    return error;
}

struct error *save_profile(const struct profile *profile, const struct program *program, const char *path)
{
    struct saved_profile saved;
    byte_buffer file = {0};
    saved_profile_init(profile, program, &saved);
    char *real = realpath(saved.path, NULL); /* so that the file can be found from any folder */
    if (real) {
        free(saved.path);
        saved.path = real;
    }
    saved_profile_encode(&saved, &file);
    saved_profile_deinit(&saved);
    mode_t mode = file_default_mode() & (file_is_private(program->image->path) ? S_IRWXU : ACCESSPERMS);
    struct error *error = file_write(path, buffer_span(&file, 0), mode);
    vector_deinit(&file);
    return error;
}

struct error *format_fdata(const struct recording_source *source, const struct program *program, byte_buffer *text)
{
    struct profile profile = {0};
    const text_vector paths = {(char **)&source->path, 1};
    const struct profile_sources sources = {&paths, NULL, source->listener};
    struct gatherer gatherer = {&sources, program, &profile};
    raw_profile_init(program->image, &gatherer.raw);
    struct error *error = gather(&gatherer);
    if (!error && profile.instructions)
        fdata_write_branches(program, &profile, text);
    else if (!error)
        fdata_write_samples(program, &gatherer.raw, text);
    raw_profile_deinit(&gatherer.raw);
    profile_deinit(&profile);
    return error;
}
