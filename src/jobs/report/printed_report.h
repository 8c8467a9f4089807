/* The jobs of `graft report` and `graft view`: they open a recording, and print it to standard output. */
#pragma once

#include "jobs/read/recordings.h"
#include "report/timeline_view.h"

struct report_options {
    enum recording_kind kind;
    struct tree_view view; /* its `limit` applies to the tables of every kind */
    bool as_json;
    bool has_blocks; /* JSON of counts lists each function's blocks */
};

struct error *report_counts(const struct recording_source *source, const struct report_options *options);
struct error *report_call_tree(const struct recording_source *source, const struct report_options *options);
struct error *report_memory(const struct recording_source *source, const struct report_options *options);

/* Each prints one record a line. */
struct error *view_trace(const struct recording_source *source, const struct view_options *options);
struct error *view_memory(const struct recording_source *source, const struct view_options *options);
