/* Runs the command under `compare`. Each run gets the same standard input, and is reduced to its exit status, its time,
 * and a hash of everything that it wrote. */
#pragma once

#include "process/launch/launch.h"

struct runner {
    char *const *command;
    const text_vector *output_files;
    char *paths[3]; /* of the files for its standard streams */
};

struct run_result {
    struct outcome outcome;
    address_vector digests; /* of standard output, then of each output file; zero for one that was not written */
    bool has_output;
};

void runner_init(const char *scratch, char *const *command, const text_vector *output_files, struct runner *runner);
void runner_deinit(struct runner *runner);

/* Runs the command once, and saves as much of Graft's standard input as it reads. Must come before any runner_run. */
struct error *runner_capture_input(const struct runner *runner, const struct stand_ins *stand_ins);

/* Runs the command on the saved input. The caller frees the result's digests. If Ctrl-C ends the command, it ends
 * Graft too. */
struct error *runner_run(const struct runner *runner, const struct stand_ins *stand_ins, struct run_result *result);
