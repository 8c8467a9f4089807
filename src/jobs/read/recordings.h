/* Opens recordings of any kind, for the commands that read them. */
#pragma once

#include "jobs/listener.h"
#include "jobs/read/perf_data.h"
#include "recording/memory/memory.h"
#include "report/timeline.h"

struct trace_source {
    const char *path;
    uint64_t thread;                 /* zero for all */
    const struct listener *listener; /* NULL where the result itself shows what was lost */
    const char *file;                /* the one to export, or NULL */
};

void warn_of_loss(const struct trace_source *source, uint64_t lost, const char *what);

/* Of a `samples` or a `calls` recording. The tree needs call_tree_deinit even after a failure. */
struct error *read_call_tree(const char *path, enum recording_kind kind, struct call_tree *tree);

/* It may not move. */
struct open_calls {
    struct calls_recording recording;
    struct call_tree tree;
    struct trace_names names;
};

/* Each needs closing even after a failure. That passes `error` on. */
struct error *open_calls(const struct trace_source *source, struct open_calls *calls);
struct error *close_calls(struct open_calls *calls, struct error *error);
struct error *open_memory(const struct trace_source *source, struct memory_recording *recording);
struct error *close_memory(struct memory_recording *recording, struct error *error);

struct error *view_calls(const struct trace_source *source, uint64_t skip, uint64_t limit);
struct error *view_memory(const struct trace_source *source, uint64_t skip, uint64_t limit);
struct error *report_memory(const struct trace_source *source, size_t limit, bool as_json);
