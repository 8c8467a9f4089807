/* Runs the optimizer's steps for one file, with a profile from the user's files or from a training run. */
#include "jobs/optimize/optimize.h"

#include "jobs/files/output.h"
#include "jobs/files/overwriting.h"
#include "jobs/read/profiles.h"

/* The output may replace neither the input, nor a profile, nor a file that the training command needs. */
static struct error *check_place(const struct optimize_options *options, const struct image *input)
{
    TRY(check_output(input, options->output));
    vector_for_each (profile, options->profiles)
        TRY(check_not_recording(*profile, options->output));
    return options->training.command ? check_not_in_command(options->training.command, options->output) : NULL;
}

static struct error *gather_profile(const struct optimize_options *options, struct optimizer *optimizer)
{
    const struct profile_sources sources = {options->profiles, options->output, optimizer->listener};
    TRY(read_profiles(&sources, &optimizer->program, &optimizer->profile));
    return options->training.command ? train(&optimizer->program, &options->training, &optimizer->profile) : NULL;
}

static struct error *run(const struct optimize_options *options, struct optimizer *optimizer,
                         struct optimize_summary *summary)
{
    TRY(optimizer_init(options->input, &options->settings, options->training.listener, optimizer));
    TRY(check_place(options, &optimizer->image));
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
