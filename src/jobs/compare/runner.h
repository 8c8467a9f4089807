/* One run of a command under `compare`: the same input each time, and a digest of all that it puts out. */
#pragma once

#include "process/launch/launch.h"

struct observer {
    char *const *command;
    const text_vector *output_files;
    char *paths[3]; /* of the files for its standard streams */
};

struct observation {
    struct outcome outcome;
    address_vector digests; /* of standard output, then of each output file; zero for one that was not written */
    bool has_output;
};

void observer_init(const char *scratch, char *const *command, const text_vector *output_files,
                   struct observer *observer);
void observer_deinit(struct observer *observer);

/* Runs the command once, keeping as much of Graft's standard input as it takes. Comes before any observe. */
struct error *observer_capture_input(const struct observer *observer, const struct stand_ins *stand_ins);

/* The caller frees the digests. After Ctrl-C, Graft dies of it. */
struct error *observe(const struct observer *observer, const struct stand_ins *stand_ins,
                      struct observation *observation);
