/* What `graft report` says of a `counts` recording: the functions that ran, with their calls and instructions. */
#pragma once

#include "recording/counts/counts.h"

#include <jansson.h>

struct function_row {
    const struct module *module;
    struct counted_function function;
    char *name; /* demangled */
};

/* There is one row for each function that ran, and those with the most instructions come first. Modules that are the
 * same build add up, even if they were instrumented differently. */
struct counts_report {
    VECTOR(struct function_row) rows;
    uint64_t instructions; /* executed in all functions */
    uint64_t lost;
    uint64_t unseen_partial; /* partial functions that have no row, but may have run */
};

/* Builds the report. It needs counts_report_deinit even after a failure, and the recording must outlive it. */
struct error *counts_report_init(const struct counts_recording *recording, struct counts_report *report);
void counts_report_deinit(struct counts_report *report);

/* These show the first `limit` rows. `with_blocks` adds each function's blocks and the targets of its indirect
 * branches. */
void counts_report_print(const struct counts_report *report, size_t limit);
json_t *counts_report_json(const struct counts_report *report, size_t limit, bool with_blocks);

/* Fails unless the file at the module's path still is the build that was recorded. */
struct error *check_same_build(const struct module *module);
