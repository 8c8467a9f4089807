/* One run of a command under `compare`: the same input each time, and a digest of all that it puts out. */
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

/* Runs the command once, keeping as much of Graft's standard input as it takes. Comes before any runner_run. */
struct error *runner_capture_input(const struct runner *runner, const struct stand_ins *stand_ins);

/* The caller frees the digests. After Ctrl-C, Graft dies of it. */
struct error *runner_run(const struct runner *runner, const struct stand_ins *stand_ins, struct run_result *result);
