/* Opens recordings of any kind, for the commands that read them. */
#pragma once

#include "jobs/perf_data.h"
#include "jobs/traces.h"
#include "report/call_tree.h"

/* Of a `samples` or a `calls` recording. The tree needs call_tree_deinit even after a failure. */
struct error *read_call_tree(const char *path, enum recording_kind kind, struct call_tree *tree);

struct error *view_calls(const struct trace_source *source, uint64_t skip, uint64_t limit);

struct export_format {
    const char *name;
    uint32_t kinds; /* a bit for each kind that it can hold */
    struct error *(*write)(const struct trace_source *source, const char *output);
};

/* The last has no name. */
extern const struct export_format export_formats[];

struct error *merge_recordings(const text_vector *paths, const char *output);
