/* Trains one file, hands it to the tuner, and writes the variant that was chosen. */
#include "jobs/tune/tune_file.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "jobs/files/output.h"
#include "jobs/read/profiles.h"

#include <sys/stat.h>

struct file_job {
    const struct optimize_options *options;
    struct optimize_result *result;
    struct tuner tuner;
    struct replayed_input input;
    char *profile; /* where the profile is saved for the tuner */
};

static struct error *train_and_add(struct file_job *job, struct optimizer *optimizer)
{
    struct optimize_result *result = job->result;
    TRY(optimize_up_to_profile(job->options, job->input.descriptor, optimizer, result));
    if (optimizer->profile.instructions)
        TRY(save_profile(&optimizer->profile, &optimizer->program, job->profile));
    TRY(optimizer_plan(optimizer, &result->summary));
    selection_warn_of_unmatched(job->options->settings.selection, optimizer->listener);
    return tuner_add(&job->tuner, optimizer,
                     &(struct tuned_input){optimizer->image.path, job->profile, result->summary, result->share});
}

/* Copies the profile to beside the output, so that a failure to tune does not cost the training. */
static struct error *keep_profile(const struct file_job *job, struct error *failure)
{
    struct span contents = {0};
    char *path = path_for_kept_profile(job->options->output, ".profile");
    struct error *loss = file_map(job->profile, &contents);
    if (!loss) {
        loss = file_write(path, contents, S_IRUSR | S_IWUSR);
        file_unmap(contents);
    }
    if (!loss)
        failure = error_first(error_create("%s; the profile is kept as %s", failure->message, path), failure);
    error_destroy(loss);
    free(path);
    return failure;
}

static struct error *write_chosen(struct file_job *job)
{
    const struct optimize_options *options = job->options;
    struct image original;
    struct error *error =
        tuner_write(&job->tuner, job->tuner.files.items, options->output, &original, &job->result->summary);
    if (!error)
        warn_of_place(&original, options->output, options->training.listener);
    image_close(&original);
    return error;
}

static struct error *run(struct file_job *job, struct tuning *tuning)
{
    struct optimizer optimizer;
    TRY(tuner_init(job->options, tuning, &job->tuner));
    TRY(replayed_input_init(job->tuner.scratch, &job->input));
    job->profile = text_format("%s/profile", job->tuner.scratch);
    struct error *error = train_and_add(job, &optimizer);
    optimizer_deinit(&optimizer);
    TRY(error);
    error = tuner_choose(&job->tuner, &job->input, &job->result->outcome);
    return error ? keep_profile(job, error) : write_chosen(job);
}

struct error *tune_file(const struct optimize_options *options, struct optimize_result *result, struct tuning *tuning)
{
    struct file_job job = {options, result};
    *result = (struct optimize_result){0};
    struct error *error = run(&job, tuning);
    replayed_input_deinit(&job.input);
    tuner_deinit(&job.tuner);
    free(job.profile);
    return error;
}
