/* The job of `graft optimize FILE`: makes one file faster, from profiles or from a training run. */
#pragma once

#include "jobs/optimize/optimizer.h"
#include "jobs/optimize/train.h"

struct optimize_options {
    const char *input;
    const char *output;
    struct optimizer_settings settings;
    struct training training;    /* its command is NULL if there is to be no training run */
    const text_vector *profiles; /* the paths of profiles that were recorded earlier */
    const char *saved_profile;   /* where to save the profile, or NULL */
    bool allows_stale;           /* a saved profile of another build is matched to this one */
};

struct error *optimize(const struct optimize_options *options, struct optimize_summary *summary);
