/* Finds the files that provide a file's imports. They are sought as the loader would seek them for that file alone,
 * among the libraries that it needs and those that they need. Nothing is run. */
#pragma once

#include "recording/calls/imports.h"
#include "rewrite/probes/call_survey.h"

struct providers {
    VECTOR(struct image) libraries; /* in the order in which the loader searches them for a symbol */
    text_vector real_paths;         /* of each */
};

/* Opens those libraries that can be found. */
void providers_open(const struct image *image, struct providers *providers);
void providers_close(struct providers *providers);

/* Fills an empty list with a definition for each import. The list borrows its paths from `providers`. */
void providers_define(const struct providers *providers, const traced_import_vector *imports, struct import_list *list);
