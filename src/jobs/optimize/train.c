/* Makes the counting copies, runs the workload, and reads the counts back from a scratch folder. */
#include "jobs/optimize/train.h"

#include "base/files/file.h"
#include "base/files/scratch.h"
#include "base/memory.h"
#include "jobs/record/cached.h"
#include "jobs/record/record.h"
#include "process/launch/loaded_files.h"
#include "recording/counts/counts.h"

#include <sys/stat.h>
#include <unistd.h>

static struct error *start_recording(struct trainer *trainer)
{
    trainer->recording = text_format("%s/counts-XXXXXX", trainer->scratch);
    if (!mkdtemp(trainer->recording))
        return error_from_errno("%s: cannot make a folder there", trainer->scratch);
    TRY(recording_start(trainer->recording, RECORDING_COUNTS, false));
    /* A server that root starts may change to another user. No one else can learn this folder's name. */
    if (geteuid() == 0 && chmod(trainer->recording, 01777) != 0)
        return error_from_errno("%s", trainer->recording);
    return NULL;
}

static void prepare_launch(struct trainer *trainer)
{
    const struct training *training = trainer->training;
    struct launch *launch = &trainer->launch;
    *launch = launch_of_workload(&training->workload, &trainer->stand_ins);
    launch->streams[1] = launch->load_streams[1] = training->output;
    launch->warn = training->listener->warn;
    launch->recording = trainer->recording;
    launch->is_training = true;
}

struct error *trainer_init(const struct training *training, struct trainer *trainer)
{
    *trainer = (struct trainer){training};
    TRY(check_command(training->workload.command[0]));
    TRY(scratch_create_folder(NULL, &trainer->scratch));
    TRY(start_recording(trainer));
    prepare_launch(trainer);
    TRY(stand_ins_init(trainer->scratch, "instrumented", &trainer->stand_ins));
    return stand_ins_suit_command(&trainer->stand_ins, training->workload.command, training->listener->warn);
}

void trainer_deinit(struct trainer *trainer)
{
    if (trainer->stand_ins.folder)
        stand_ins_deinit(&trainer->stand_ins);
    scratch_remove(trainer->scratch);
    free(trainer->recording);
    free(trainer->scratch);
}

static struct error *add_counting_copy(struct trainer *trainer, const struct image *image,
                                       const struct program *program)
{
    const struct training *training = trainer->training;
    const struct instrument_options options = {RECORDING_COUNTS, training->selection, training->listener,
                                               .folder = trainer->recording, .is_named = true};
    return add_instrumented_stand_in(&trainer->stand_ins, image, program, &options);
}

struct error *trainer_add(struct trainer *trainer, const struct program *program)
{
    return add_counting_copy(trainer, program->image, program);
}

struct error *trainer_add_image(struct trainer *trainer, const struct image *image)
{
    return add_counting_copy(trainer, image, NULL);
}

struct error *training_failure(const struct workload *workload, const struct outcome *outcome)
{
    struct error *cause = workload_failure(workload, outcome);
    if (!cause)
        return NULL;
    struct error *error =
        workload_is_server(workload)
            ? error_create("%s, so nothing was optimized; make it succeed first", cause->message)
            : error_create("%s: the training command failed with status %d, so nothing was optimized; make it succeed "
                           "first",
                           workload->command[0], outcome->status);
    error_destroy(cause);
    return error;
}

struct error *trainer_run(struct trainer *trainer)
{
    const struct training *training = trainer->training;
    training->listener->progress(NULL, NULL, 0, 0);
    TRY(launch_run(&trainer->launch, &trainer->outcome));
    return training_failure(&training->workload, &trainer->outcome);
}

static struct error *explain_no_counts(const struct trainer *trainer, const struct image *image, bool has_losses)
{
    if (has_losses)
        return error_create("%s: could not record its training run; free some space in $TMPDIR", image->path);
    return error_create("%s: the training command `%s` never ran it; give a command that starts or loads this very "
                        "file%s",
                        image->path, trainer->training->workload.command[0], stand_ins_caveat(&trainer->stand_ins));
}

static bool has_module(const struct counts_recording *recording, const struct image *image)
{
    struct build_id id = image_build_id(image);
    vector_for_each (module, &recording->modules)
        if (build_ids_equal(&module->header.build_id, &id))
            return true;
    return false;
}

struct error *trainer_read(const struct trainer *trainer, const struct image *image, struct profile *profile)
{
    uint64_t before = profile->instructions;
    struct counts_recording recording = {0};
    struct error *error = counts_recording_add_folder(&recording, trainer->recording);
    if (!error && has_module(&recording, image))
        error = profile_add_counts(profile, &recording, trainer->recording, image);
    if (!error && profile->instructions == before)
        error = explain_no_counts(trainer, image, recording.lost);
    counts_recording_deinit(&recording);
    return error;
}

struct error *train(const struct program *program, const struct training *training, struct profile *profile)
{
    struct trainer trainer;
    struct error *error = trainer_init(training, &trainer);
    if (!error)
        error = trainer_add(&trainer, program);
    if (!error) {
        error = trainer_run(&trainer);
        error = error_first(error, trainer_read(&trainer, program->image, profile));
    }
    trainer_deinit(&trainer);
    return error;
}
