/* The job of `graft optimize FILE`: makes one file faster, from profiles or from a training run. */
#pragma once

#include "jobs/optimize/optimizer.h"
#include "jobs/optimize/time_sampler.h"

struct tune_options;

struct optimize_options {
    const char *input; /* NULL for a whole application; see jobs/application/application.h */
    const char *output;
    struct optimizer_settings settings;
    struct training training;        /* its command is NULL if there is to be no training run */
    const text_vector *profiles;     /* the paths of profiles that were recorded earlier */
    const char *saved_profile;       /* where to save the profile, or NULL */
    const struct tune_options *tune; /* NULL without --tune; see jobs/tune/tuner.h */
    const char *prepare;             /* a shell command that runs before each run of the workload; or NULL */
    bool allows_stale;               /* a saved profile of another build is matched to this one */
};

struct optimize_result {
    struct optimize_summary summary;
    struct time_sampler times; /* where the time went, in training or else in the profiles' samples */
    char *path;                /* the input's real path, as `times` has it */
    double share;              /* the input's part of that time; one if it is not known */
    struct outcome outcome;    /* of the training run; zeroed if there was none */
    bool suggests_huge_heap;
};

/* The result needs optimize_result_deinit even after a failure. */
struct error *optimize(const struct optimize_options *options, struct optimize_result *result);
void optimize_result_deinit(struct optimize_result *result);

/* The first half of `optimize`, for a caller that writes the output itself: loads the file and gathers its
 * profile. Training reads from the descriptor `input`. The optimizer and the result need their deinit functions even
 * after a failure. */
struct error *optimize_up_to_profile(const struct optimize_options *options, int input, struct optimizer *optimizer,
                                     struct optimize_result *result);

/* Runs the options' `prepare`, if there is one. */
struct error *prepare_training(const struct optimize_options *options);

/* Whether the new layout saves enough taken branches to make the file's own code faster. */
bool forecast_expects_gain(const struct forecast *forecast);

/* Whether BOLT wrote the file. It leaves a note, and keeps the old sections under new names. */
bool image_is_bolted(const struct image *image);
void warn_if_bolted(const struct image *image, const struct listener *listener);

/* A path for keeping the profile of a failed training run: `output` and `suffix`, with a number between them if that
 * name is taken. The caller frees it. */
char *path_for_kept_profile(const char *output, const char *suffix);
