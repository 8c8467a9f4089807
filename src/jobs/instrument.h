#pragma once

#include "base/buffer.h"
#include "jobs/selection.h"
#include "recording/format.h"

struct instrument_options {
    enum recording_kind kind;
    struct selection *selection;
    const struct listener *listener;
    const char *folder; /* where to record whatever the environment says, or NULL */
    bool is_exact;
};

struct instrument_summary {
    size_t functions;
    size_t functions_counted;
    size_t functions_partial;
    uint64_t counters;
};

/* Makes a file that records counts. */
struct error *instrument_image(const struct image *image, const struct instrument_options *options, byte_buffer *file,
                               struct instrument_summary *summary);

struct error *instrument_file(const char *name, const char *output, const struct instrument_options *options,
                              struct instrument_summary *summary);
