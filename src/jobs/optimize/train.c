/* Makes the counting copy, runs the command, and reads the counts back from a scratch folder. */
#include "jobs/optimize/train.h"

#include "base/files/file.h"
#include "base/files/scratch.h"
#include "base/memory.h"
#include "jobs/record/record.h"
#include "process/launch/loaded_files.h"
#include "recording/counts/counts.h"

#include <sys/stat.h>
#include <unistd.h>

static struct error *run_command(const struct training *training, const struct stand_ins *stand_ins)
{
    struct launch launch = launch_of(training->command, stand_ins);
    struct outcome outcome;
    launch.streams[1] = training->output;
    training->listener->progress(NULL, NULL, 0, 0);
    TRY(launch_run(&launch, &outcome));
    if (outcome.status && !outcome.was_interrupted)
        return error_create(
            "%s: the training command failed with status %d, so nothing was written; make it succeed first",
            training->command[0], outcome.status);
    return NULL;
}

static struct error *read_counts(const struct image *image, const struct training *training, const char *folder,
                                 const char *caveat, struct profile *profile)
{
    uint64_t before = profile->instructions;
    struct counts_recording recording = {0};
    struct error *error = counts_recording_add_folder(&recording, folder);
    if (!error && recording.modules.count)
        error = profile_add_counts(profile, &recording, folder, image);
    if (!error && profile->instructions == before)
        error = recording.lost
                    ? error_create("%s: could not record its training run; free some space in $TMPDIR", image->path)
                    : error_create("%s: the training command `%s` never ran it; give a command that starts or loads "
                                   "this very file%s",
                                   image->path, training->command[0], caveat);
    counts_recording_deinit(&recording);
    return error;
}

static struct error *train_in(const struct program *program, const struct training *training, const char *scratch,
                              const char *folder, struct profile *profile)
{
    struct instrument_options options = {RECORDING_COUNTS, training->selection, training->listener, .folder = folder,
                                         .is_named = true};
    struct stand_ins stand_ins;
    TRY(recording_start(folder, RECORDING_COUNTS, false));
    /* A server that root starts may change to another user. No one else can learn this folder's name. */
    if (geteuid() == 0 && chmod(folder, 01777) != 0)
        return error_from_errno("%s", folder);
    struct error *error = stand_ins_init(scratch, "instrumented", &stand_ins);
    if (!error)
        error = stand_ins_suit_command(&stand_ins, training->command, training->listener->warn);
    if (!error)
        error = add_instrumented_stand_in(&stand_ins, program, &options);
    if (!error)
        error = run_command(training, &stand_ins);
    if (!error)
        error = read_counts(program->image, training, folder, stand_ins_caveat(&stand_ins), profile);
    stand_ins_deinit(&stand_ins);
    return error;
}

struct error *train(const struct program *program, const struct training *training, struct profile *profile)
{
    char *scratch;
    TRY(check_command(training->command[0]));
    TRY(scratch_create_folder(NULL, &scratch));
    char *folder = text_format("%s/counts-XXXXXX", scratch);
    struct error *error = mkdtemp(folder) ? train_in(program, training, scratch, folder, profile)
                                          : error_from_errno("%s: cannot make a folder there", scratch);
    scratch_remove(scratch);
    free(folder);
    free(scratch);
    return error;
}
