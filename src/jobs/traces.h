/* The jobs that read a `memory` recording. */
#pragma once

#include "jobs/record.h"
#include "simulate/machine.h"

#include <jansson.h>

struct trace_source {
    const char *path;
    uint64_t thread; /* zero for all */
    const struct listener *listener;
    const char *file; /* the one to export, or NULL */
};

struct error *view_memory(const struct trace_source *source, uint64_t skip, uint64_t limit);
struct error *report_memory(const struct trace_source *source, size_t limit, bool as_json);

/* Adds the report, and the misses of the default machine, to the data of the page that goes to `output`. */
struct error *add_memory_to_page(const struct trace_source *source, const char *output, json_t *data);

struct error *write_drmemtrace(const struct trace_source *source, const char *output);
struct error *write_champsim(const struct trace_source *source, const char *output);

/* For recording_create. `paths` is a text_vector. */
struct error *merge_memory(const void *paths, const char *folder);

struct simulate_options {
    struct machine_options machine;
    size_t limit;
    bool as_json;
};

struct error *simulate_recording(const struct trace_source *source, const struct simulate_options *options);

/* Keeps no trace. */
struct error *simulate_command_run(const struct record_options *record, const struct simulate_options *options,
                                   struct outcome *outcome);
