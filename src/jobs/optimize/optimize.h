#pragma once

#include "jobs/optimize/train.h"
#include "rewrite/layout/forecast.h"

struct optimize_options {
    const char *input;
    const char *output;
    struct training training; /* its command may be NULL */
    const text_vector *profiles;
    bool shuffles;
    bool has_huge_pages;
    uint64_t seed;
    uint64_t max_functions;
    struct error *(*take_plan)(void *context, const struct plan *plan); /* if set, it is called in place of writing */
    void *context;
};

struct optimize_summary {
    size_t functions;
    size_t functions_moved;
    uint64_t bytes_with_fdes;
    uint64_t bytes_moved; /* of those */
    struct forecast forecast;
};

struct error *optimize(const struct optimize_options *options, struct optimize_summary *summary);
