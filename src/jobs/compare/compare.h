/* The job of `graft compare`: runs a workload with each side of a lineup in turn, to check that the sides give the same
 * output and to measure which is faster.
 *
 * A round has one run of each side. A candidate's run and the old side's run of the same round make a pair. */
#pragma once

#include "jobs/compare/lineup.h"
#include "jobs/compare/runner.h"
#include "jobs/compare/statistics.h"

enum {
    COMPARE_MAX_PAIRS = 2000
};

struct compare_options {
    const struct lineup *lineup; /* with two sides or more */
    struct experiment experiment;
    uint64_t pairs;                  /* for each candidate; zero: as many as the workload's length suggests */
    const struct listener *listener; /* NULL to stay quiet */
};

/* The result for one side. For the old side, only `pairs` and `typical` mean anything. */
struct side_result {
    char *difference;            /* what differed; NULL if all its runs gave what the old side's did */
    size_t pairs;                /* a side is not run again once it has differed */
    struct estimate speedup;     /* in the metric if there is one, else in time; above one if the side is better */
    struct estimate cpu_speedup; /* in CPU time */
    double typical[MEASURES];    /* of one run */
};

struct comparison {
    VECTOR(struct side_result) sides; /* in the order of the lineup */
};

/* The comparison needs comparison_deinit even after a failure. */
struct error *compare(const struct compare_options *options, struct comparison *comparison);
void comparison_deinit(struct comparison *comparison);
