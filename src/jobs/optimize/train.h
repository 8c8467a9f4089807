/* A training run: the user's workload runs with counting copies in the place of the files that are to be optimized. */
#pragma once

#include "jobs/select/selection.h"
#include "process/launch/launch.h"
#include "rewrite/profile/profile.h"

struct training {
    struct workload workload;
    struct selection *selection;
    const struct listener *listener;
    int output; /* the descriptor for the standard output of the command and the load */
};

/* A training run of any number of files. The steps are trainer_init, trainer_add for each file, trainer_run, and
 * trainer_read for each file. */
struct trainer {
    const struct training *training;
    char *scratch;
    char *recording; /* the folder of the counts, which lasts until trainer_deinit */
    struct stand_ins stand_ins;
    struct launch launch; /* the caller may change it before a run */
    struct outcome outcome;
};

/* The trainer borrows `training`, may not move, and needs trainer_deinit even after a failure. */
struct error *trainer_init(const struct training *training, struct trainer *trainer);
void trainer_deinit(struct trainer *trainer);

/* Makes the counting copy of a file. The program may be unloaded afterwards. */
struct error *trainer_add(struct trainer *trainer, const struct program *program);

/* As trainer_add, but loads the image's program itself, and only if the copy is not in the cache. */
struct error *trainer_add_image(struct trainer *trainer, const struct image *image);

/* Runs the workload. It fails if the workload does, but what was counted until then can still be read. The counts of
 * several runs add up. */
struct error *trainer_run(struct trainer *trainer);

/* The error for a workload that failed in training, or NULL. trainer_run returns it. */
struct error *training_failure(const struct workload *workload, const struct outcome *outcome);

/* Adds a file's counts to its profile. Fails if the workload never ran the file. */
struct error *trainer_read(const struct trainer *trainer, const struct image *image, struct profile *profile);

/* Does all those steps for one file. If the workload fails, so does this, but the profile still gets the counts. */
struct error *train(const struct program *program, const struct training *training, struct profile *profile);
