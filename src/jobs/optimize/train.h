/* A training run: the user's command runs with a counting copy in the place of the file that is to be optimized. */
#pragma once

#include "jobs/select/selection.h"
#include "rewrite/profile/profile.h"

struct training {
    char *const *command;
    struct selection *selection;
    const struct listener *listener;
    int output; /* the descriptor for the command's standard output */
};

/* Runs the command with an instrumented stand-in for the program, and adds its counts to the profile. */
struct error *train(const struct program *program, const struct training *training, struct profile *profile);
