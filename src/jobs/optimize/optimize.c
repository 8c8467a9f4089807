/* Runs the optimizer's steps for one file, with a profile from the user's files or from a training run. */
#include "jobs/optimize/optimize.h"

#include "base/memory.h"
#include "jobs/files/output.h"
#include "jobs/files/overwriting.h"
#include "jobs/optimize/heap_advice.h"
#include "jobs/optimize/profile_folders.h"
#include "jobs/read/profiles.h"

#include <sys/stat.h>
#include <unistd.h>

/* In taken branches per instruction. A smaller drop does not outweigh the jumps from the old entries. */
static const double WORTHWHILE_DROP = 0.005;
/* In a shorter run, starting the processes takes most of the time, whatever the file does. */
static const double MIN_JUDGED_SECONDS = 0.05;

bool forecast_expects_gain(const struct forecast *forecast)
{
    double drop = (double)forecast->taken_before - (double)forecast->taken_after;
    return forecast->instructions && drop >= WORTHWHILE_DROP * (double)forecast->instructions;
}

bool image_is_bolted(const struct image *image)
{
    return image_section(image, ".note.bolt_info") || image_section(image, ".bolt.org.text");
}

void warn_if_bolted(const struct image *image, const struct listener *listener)
{
    if (image_is_bolted(image))
        listener->warn("%s: was already laid out by BOLT, so expect little or no gain", image->path);
}

char *path_for_kept_profile(const char *output, const char *suffix)
{
    struct stat status;
    char *path = text_format("%s%s", output, suffix);
    for (uint32_t number = 2; lstat(path, &status) == 0; number++) {
        free(path);
        path = text_format("%s.%u%s", output, number, suffix);
    }
    return path;
}

struct error *prepare_training(const struct optimize_options *options)
{
    if (!options->prepare)
        return NULL;
    char *const command[] = {
        (char *)"/bin/sh",        (char *)"-c", (char *)"--", (char *)"exec </dev/null >&2; eval \"$0\"",
        (char *)options->prepare, NULL};
    const struct launch launch = launch_of(command, NULL);
    struct outcome outcome;
    options->training.listener->progress(NULL, NULL, 0, 0);
    TRY(launch_run(&launch, &outcome));
    return outcome.status ? error_create("--prepare failed with status %d; make it succeed first", outcome.status)
                          : NULL;
}

/* Nothing that is written may replace the input, a profile, or a file that the training command needs. */
static struct error *check_place(const struct optimize_options *options, const struct image *input, const char *path)
{
    char *const *command = options->training.workload.command;
    TRY(check_output(input, path));
    text_vector profiles = {0};
    struct error *error = NULL;
    list_profiles(options->profiles, &profiles);
    vector_for_each (profile, &profiles)
        error = error ? error : check_not_recording(*profile, path);
    texts_deinit(&profiles);
    TRY(error);
    return command ? check_not_in_command(command, path) : NULL;
}

static struct error *check_places(const struct optimize_options *options, const struct image *input)
{
    TRY(check_place(options, input, options->output));
    if (!options->saved_profile)
        return NULL;
    TRY(check_distinct_outputs(options->output, options->saved_profile));
    return check_place(options, input, options->saved_profile);
}

/* Saves what a failed training run has counted, and adds to its error how to use that. */
static struct error *keep_profile(const struct optimize_options *options, const struct optimizer *optimizer,
                                  struct error *failure)
{
    char *path =
        options->saved_profile ? text_copy(options->saved_profile) : path_for_kept_profile(options->output, ".profile");
    struct error *loss = save_profile(&optimizer->profile, &optimizer->program, path);
    struct error *error = loss ? error_create("%s (its profile is lost: %s)", failure->message, loss->message)
                               : error_create("%s, or use what it counted: give --profile %s in place of the command",
                                              failure->message, path);
    error_destroy(loss);
    error_destroy(failure);
    free(path);
    return error;
}

static double sampled_share(const struct optimize_result *result)
{
    const struct timed_file *file = time_sampler_find(&result->times, result->path);
    return file ? file->share : 0;
}

static double share_of_input(const struct optimize_result *result, const struct outcome *outcome, uint64_t instructions)
{
    if (!time_sampler_has_enough(&result->times))
        return outcome->cpu_seconds >= MIN_JUDGED_SECONDS ? estimate_share(instructions, outcome->cpu_seconds) : 1;
    return sampled_share(result);
}

/* The run is sampled too, to tell whether the file matters. That is not worth ptrace, which some commands notice. */
static struct error *train_file(const struct optimize_options *options, struct trainer *trainer,
                                struct optimizer *optimizer, struct optimize_result *result)
{
    uint64_t before = optimizer->profile.instructions;
    TRY(trainer_add(trainer, &optimizer->program));
    TRY(prepare_training(options));
    struct error *failure = time_sampler_run(&result->times, trainer, false);
    result->outcome = trainer->outcome;
    struct error *unread = trainer_read(trainer, &optimizer->image, &optimizer->profile);
    if (unread)
        return error_first(failure, unread);
    result->share = share_of_input(result, &trainer->outcome, optimizer->profile.instructions - before);
    return failure ? keep_profile(options, optimizer, failure) : NULL;
}

/* If no training run follows, the profiles' samples tell whether the file matters. */
static struct error *read_earlier_profiles(const struct optimize_options *options, struct optimizer *optimizer,
                                           struct optimize_result *result)
{
    text_vector paths = {0};
    sample_set_vector samples = {0};
    const struct profile_sources sources = {&paths, options->output, optimizer->listener,
                                            options->allows_stale ? &optimizer->matched_share : NULL,
                                            options->training.workload.command ? NULL : &samples};
    struct error *error = list_profiles_of(&optimizer->image, options->profiles, &paths);
    error = error ? error : read_profiles(&sources, &optimizer->program, &optimizer->profile);
    time_sampler_take_recorded(&result->times, &samples, &optimizer->image, result->path);
    if (time_sampler_has_enough(&result->times))
        result->share = sampled_share(result);
    sample_sets_deinit(&samples);
    texts_deinit(&paths);
    return error;
}

static struct error *gather_profile(const struct optimize_options *options, int input, struct optimizer *optimizer,
                                    struct optimize_result *result)
{
    TRY(read_earlier_profiles(options, optimizer, result));
    if (options->training.workload.command) {
        struct trainer trainer;
        struct error *error = trainer_init(&options->training, &trainer);
        trainer.launch.streams[STDIN_FILENO] = input;
        if (!error)
            error = train_file(options, &trainer, optimizer, result);
        trainer_deinit(&trainer);
        TRY(error);
    }
    if (options->saved_profile && optimizer->profile.instructions)
        TRY(save_profile(&optimizer->profile, &optimizer->program, options->saved_profile));
    return NULL;
}

struct error *optimize_up_to_profile(const struct optimize_options *options, int input, struct optimizer *optimizer,
                                     struct optimize_result *result)
{
    *result = (struct optimize_result){.share = 1};
    TRY(optimizer_init(options->input, &options->settings, options->training.listener, optimizer));
    TRY(check_places(options, &optimizer->image));
    result->path = realpath(optimizer->image.path, NULL);
    if (!result->path)
        return error_from_errno("%s", optimizer->image.path);
    if (!options->settings.shuffles)
        warn_if_bolted(&optimizer->image, optimizer->listener);
    TRY(optimizer_load(optimizer));
    return gather_profile(options, input, optimizer, result);
}

static struct error *run(const struct optimize_options *options, struct optimizer *optimizer,
                         struct optimize_result *result)
{
    TRY(optimize_up_to_profile(options, STDIN_FILENO, optimizer, result));
    TRY(optimizer_plan(optimizer, &result->summary));
    selection_warn_of_unmatched(options->settings.selection, optimizer->listener);
    const uint64_t own_faults = faults_of_counting_copy(optimizer->image.file.size, &result->summary);
    result->suggests_huge_heap = !options->settings.has_huge_heap &&
                                 faults_suggest_huge_heap(&result->outcome, &result->times, own_faults) &&
                                 !optimizer_huge_heap_obstacle(optimizer);
    TRY(optimizer_write(optimizer, options->output));
    warn_of_place(&optimizer->image, options->output, optimizer->listener);
    return NULL;
}

struct error *optimize(const struct optimize_options *options, struct optimize_result *result)
{
    struct optimizer optimizer;
    struct error *error = run(options, &optimizer, result);
    optimizer_deinit(&optimizer);
    return error;
}

void optimize_result_deinit(struct optimize_result *result)
{
    time_sampler_deinit(&result->times);
    free(result->path);
}
