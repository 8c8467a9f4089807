/* The job of `graft compare`: runs a command with each of two files in turn, to check that they give the same output
 * and to measure which is faster. */
#pragma once

#include "base/vector.h"
#include "jobs/compare/statistics.h"
#include "jobs/listener.h"

enum {
    COMPARE_MAX_PAIRS = 2000
};

struct compare_options {
    const char *files[2]; /* the original, and the file that stands in for it */
    char *const *command;
    const text_vector *output_files;
    uint64_t pairs; /* zero: as many as the command's length suggests */
    const struct listener *listener;
};

struct comparison {
    char *difference; /* what differed, for the caller to free; NULL if all runs gave the same */
    struct estimate speedup;
    double seconds[2]; /* the typical time of a run with each file */
    size_t pairs;
};

struct error *compare(const struct compare_options *options, struct comparison *comparison);
