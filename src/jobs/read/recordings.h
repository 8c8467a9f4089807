/* Opens recordings for the commands that read them. */
#pragma once

#include "jobs/listener.h"
#include "jobs/read/perf_data.h"
#include "recording/memory/memory.h"
#include "report/filter.h"
#include "report/sample_trace.h"
#include "report/trace_names.h"

/* A recording as the user named it, with the options that narrow it. */
struct recording_source {
    const char *path;
    struct filter filter;
    const struct listener *listener; /* is warned of losses; NULL where the result itself shows them */
    const char *file;                /* the recorded file that an .fdata export is to describe, or NULL */
    bool wants_lines;                /* a call tree of samples is to keep their source lines */
};

/* Warns that the recording lacks `lost` of `what`, unless that is none. */
void warn_of_loss(const struct recording_source *source, uint64_t lost, const char *what);

/* Tells the listener what the filter left out, if there is a filter. */
void note_what_was_filtered(const struct recording_source *source, const struct call_tree *tree);

/* Reads a `samples` or a `calls` recording through the filter, as a call tree, which needs call_tree_deinit even after
 * a failure. */
struct error *read_call_tree(const struct recording_source *source, enum recording_kind kind, struct call_tree *tree);

/* A recording as a trace. Its parts point to one another, so it must stay at one address. */
struct open_trace {
    const struct call_trace *trace;
    const struct recording_source *source;
    struct call_tree tree;
    struct calls_recording recording;
    struct trace_names names;
    sample_set_vector sets;
    struct sample_trace samples;
};

/* A recording must be closed even if opening it failed. Closing returns the `error` that it is given, so that a caller
 * can do both in one statement. close_trace warns if the filter kept nothing. */
struct error *open_trace(const struct recording_source *source, struct open_trace *opened);
struct error *close_trace(struct open_trace *opened, struct error *error);
struct error *open_memory(const struct recording_source *source, struct memory_recording *recording);
struct error *close_memory(struct memory_recording *recording, struct error *error);
