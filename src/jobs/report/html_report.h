/* The job of `graft report --html`: gathers a recording's figures as JSON, and writes them into one HTML file. */
#pragma once

#include "jobs/read/recordings.h"
#include "report/page/html_report.h"
#include "report/simulate/machine.h"

#include <jansson.h>

struct html_options {
    const char *output;
    enum recording_kind kind;
    enum grouping grouping;         /* of a flame graph */
    struct machine_options machine; /* for a `memory` recording */
};

/* Adds to the object `data` what the report's scripts need for one kind of recording. */
typedef struct error *html_filler(const struct recording_source *source, const struct html_options *options,
                                  json_t *data);

html_filler fill_html_with_counts; /* a heat map for each file */
html_filler fill_html_with_stacks; /* a flame graph */
html_filler fill_html_with_memory; /* the simulator's tables */

struct error *write_html_report(const struct recording_source *source, const struct html_options *options,
                                html_filler *fill);

/* Checks that a report of the recording may be written to `output`, and makes it as private as the recording. */
struct error *prepare_html_report(const char *recording, const char *output);

/* Writes a report, and releases its data. */
struct error *save_html_report(enum page page, json_t *data, const char *output);
