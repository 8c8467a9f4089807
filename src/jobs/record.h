#pragma once

#include "jobs/instrument.h"
#include "launch/launch.h"

struct record_options {
    struct instrument_options instrument; /* its folder is set by the job */
    char *const *command;
    const text_vector *files; /* if empty: the command's program and its libraries */
    const char *output;
    bool append;
};

struct error *record(const struct record_options *options, struct outcome *outcome);

/* Instruments the image, to stand in for itself. */
struct error *add_instrumented_stand_in(struct stand_ins *stand_ins, const struct image *image,
                                        const struct instrument_options *options);
