/* `graft report --html`. */
#pragma once

#include "jobs/read/recordings.h"

struct page_options {
    const char *output;
    enum recording_kind kind;
    enum grouping grouping; /* of a flame graph */
};

struct error *write_page(const struct trace_source *source, const struct page_options *options);
