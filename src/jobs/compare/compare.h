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

    /* For choosing among candidates. Standard output is ignored once the old side's has varied, a candidate that cannot
     * be run counts as one that differs, and short runs are repeated within a round. */
    bool is_tuning;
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

/* The steps of `compare`, for a caller that decides after each round how to go on. */
struct comparer;

/* Runs the old side twice: to warm up, and to learn what every later run must give. The comparer borrows the options,
 * and needs comparer_destroy even after a failure. */
struct error *comparer_create(const struct compare_options *options, struct comparer **result);
void comparer_destroy(struct comparer *comparer);

/* Runs the old side, and each candidate that has neither differed nor been retired. */
struct error *comparer_run_round(struct comparer *comparer);
void comparer_retire(struct comparer *comparer, size_t side);

/* The second of those two first runs. */
const struct outcome *comparer_reference(const struct comparer *comparer);

/* What differed on a side, or NULL. For the old side, that is a difference between two of its own runs. */
const char *comparer_difference(const struct comparer *comparer, size_t side);
bool comparer_compares_output(const struct comparer *comparer);

typedef VECTOR(double) ratio_vector;

/* For each round in which both sides ran, how many times better `side` was than `other`. The caller releases them. */
ratio_vector comparer_ratios(const struct comparer *comparer, size_t side, size_t other, enum measure measure);
