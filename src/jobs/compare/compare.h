#pragma once

#include "base/vector.h"
#include "jobs/compare/statistics.h"
#include "jobs/listener.h"

enum {
    COMPARE_MAX_PAIRS = 2000
};

struct compare_options {
    const char *files[2]; /* the second stands in for the first */
    char *const *command;
    const text_vector *output_files;
    uint64_t pairs; /* zero: as many as the command's length suggests */
    const struct listener *listener;
};

struct comparison {
    char *difference; /* NULL if all runs gave the same; else the caller frees it */
    struct estimate speedup;
    double seconds[2]; /* typical, for each file */
    size_t pairs;
};

struct error *compare(const struct compare_options *options, struct comparison *comparison);
