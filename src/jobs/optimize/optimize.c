/* Runs the optimizer's steps for one file, with a profile from the user's files or from a training run. */
#include "jobs/optimize/optimize.h"

#include "jobs/files/output.h"
#include "jobs/files/overwriting.h"
#include "jobs/read/profiles.h"

/* Nothing that is written may replace the input, a profile, or a file that the training command needs. */
static struct error *check_place(const struct optimize_options *options, const struct image *input, const char *path)
{
    TRY(check_output(input, path));
    vector_for_each (profile, options->profiles)
        TRY(check_not_recording(*profile, path));
    return options->training.workload.command ? check_not_in_command(options->training.workload.command, path) : NULL;
}

static struct error *check_places(const struct optimize_options *options, const struct image *input)
{
    TRY(check_place(options, input, options->output));
    if (!options->saved_profile)
        return NULL;
    TRY(check_distinct_outputs(options->output, options->saved_profile));
    return check_place(options, input, options->saved_profile);
}

static struct error *gather_profile(const struct optimize_options *options, struct optimizer *optimizer)
{
    const struct profile_sources sources = {options->profiles, options->output, optimizer->listener,
                                            options->allows_stale ? &optimizer->matched_share : NULL};
    TRY(read_profiles(&sources, &optimizer->program, &optimizer->profile));
    if (options->training.workload.command)
        TRY(train(&optimizer->program, &options->training, &optimizer->profile));
    if (options->saved_profile && optimizer->profile.instructions)
        TRY(save_profile(&optimizer->profile, &optimizer->program, options->saved_profile));
    return NULL;
}

static struct error *run(const struct optimize_options *options, struct optimizer *optimizer,
                         struct optimize_summary *summary)
{
    TRY(optimizer_init(options->input, &options->settings, options->training.listener, optimizer));
    TRY(check_places(options, &optimizer->image));
    TRY(optimizer_load(optimizer));
    TRY(gather_profile(options, optimizer));
    TRY(optimizer_plan(optimizer, summary));
    selection_warn_of_unmatched(options->settings.selection, optimizer->listener);
    return optimizer_write(optimizer, options->output);
}

struct error *optimize(const struct optimize_options *options, struct optimize_summary *summary)
{
    struct optimizer optimizer;
    struct error *error = run(options, &optimizer, summary);
    optimizer_deinit(&optimizer);
    return error;
}
