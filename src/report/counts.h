/* A `counts` recording as tables and exports. */
#pragma once

#include "recording/counts/counts.h"

#include <jansson.h>

struct function_row {
    const struct module *module;
    struct counted_function function;
    char *name; /* readable */
};

/* One row for each function that ran, the hottest first. Recordings of the same build add up. */
struct counts_report {
    VECTOR(struct function_row) rows;
    uint64_t instructions;
    uint64_t lost;
    uint64_t unseen_partial; /* partial functions that have no row, but may have run */
};

/* The recording must outlive the report. */
struct error *counts_report_init(const struct counts_recording *recording, struct counts_report *report);
void counts_report_deinit(struct counts_report *report);

void counts_report_print(const struct counts_report *report, size_t limit);
json_t *counts_report_json(const struct counts_report *report, size_t limit, bool with_blocks);

/* Fails unless the file at the module's path still is the build that was recorded. */
struct error *check_same_build(const struct module *module);

/* Line coverage, from the debug information of the recorded files. `skipped` gets a line for each module that has
 * none; it is an error if no module has any. */
struct error *export_lcov(const struct counts_recording *recording, byte_buffer *output, text_vector *skipped);
