/* Runs the workload under `compare`. Each run gets the same standard input, and is reduced to its exit statuses, its
 * measures, and a hash of everything that it wrote. */
#pragma once

#include "jobs/compare/metric.h"
#include "process/launch/launch.h"

/* What to run on each side, and what to look at. If the workload has a load, the load's output is the run's. */
struct experiment {
    struct workload workload;
    const char *prepare;         /* a shell command that runs before each run, without stand-ins; or NULL */
    const struct metric *metric; /* or NULL */
    text_vector output_files;    /* borrowed */
    bool ignores_output;         /* standard output is not compared; a metric implies that */
    int input;                   /* the descriptor that gives the runs' standard input; zero is Graft's own */
};

enum measure {
    MEASURE_SECONDS,
    MEASURE_CPU_SECONDS,
    MEASURE_PEAK_BYTES,
    MEASURE_PAGE_FAULTS,
    MEASURE_METRIC, /* zero if there is none */
    MEASURES,
};

struct runner {
    const struct experiment *experiment;
    char *paths[3];   /* of the files for the run's standard streams */
    char *saved_side; /* the value that GRAFT_SIDE had, or NULL */
};

struct run_result {
    struct outcome outcome;
    double measures[MEASURES];
    address_vector
        digests; /* of standard output, then of each output file; zero for one that is ignored or unwritten */
    bool has_output;
};

bool experiment_compares_output(const struct experiment *experiment);

/* Between these two calls, the runner sets GRAFT_SIDE in Graft's own environment. */
void runner_init(const char *scratch, const struct experiment *experiment, struct runner *runner);
void runner_deinit(struct runner *runner);

/* Runs the old side once, and saves as much of the experiment's input as the command reads. Must come before any
 * runner_run. Fails if a load does. Only this run's warnings are told, since later ones would repeat them. */
struct error *runner_capture_input(const struct runner *runner, const struct stand_ins *stand_ins,
                                   warning_function *warn);

/* Runs the workload on the saved input. The caller frees the result's digests. If Ctrl-C ends the workload, it ends
 * Graft too. */
struct error *runner_run(const struct runner *runner, const struct stand_ins *stand_ins, bool is_new,
                         struct run_result *result);

/* Adds the metric, if there is one, to the result of the latest run. */
struct error *runner_read_metric(const struct runner *runner, struct run_result *result);
