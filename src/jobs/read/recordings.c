/* Wraps the readers in recording/, adding names for functions and warnings of lost records. */
#include "jobs/read/recordings.h"

#include "report/imbalance.h"

#include <inttypes.h>

void warn_of_loss(const struct recording_source *source, uint64_t lost, const char *what)
{
    if (lost && source->listener)
        source->listener->warn("%s: lacks %" PRIu64 " %s or processes, which were lost", source->path, lost, what);
}

static void warn_of_no_match(const struct recording_source *source, const struct call_tree *tree)
{
    if (!source->listener || !filter_is_set(&source->filter) || tree->filtered.kept)
        return;
    source->listener->warn("%s: nothing matches the filters; `graft report --by thread` lists the threads and their "
                           "functions, and `graft view` gives the times",
                           source->path);
}

void note_what_was_filtered(const struct recording_source *source, const struct call_tree *tree)
{
    if (!source->listener || !filter_is_set(&source->filter) || !tree->filtered.kept)
        return;
    char *text = describe_filtered(tree, &source->filter);
    source->listener->note("%s", text);
    free(text);
}

static struct error *open_calls(const struct recording_source *source, struct open_trace *opened)
{
    *opened = (struct open_trace){&opened->names.trace, source, {.kind = RECORDING_CALLS}};
    TRY(calls_recording_read(source->path, &opened->recording));
    trace_names_init(&opened->recording, &opened->tree, &source->filter, &opened->names);
    opened->tree.lost = opened->recording.lost;
    return NULL;
}

struct error *open_trace(const struct recording_source *source, struct open_trace *opened)
{
    TRY(open_calls(source, opened));
    warn_of_loss(source, opened->tree.lost, "records");
    return NULL;
}

static void open_trace_deinit(struct open_trace *opened)
{
    call_tree_deinit(&opened->tree);
    trace_names_deinit(&opened->names);
    calls_recording_deinit(&opened->recording);
}

struct error *close_trace(struct open_trace *opened, struct error *error)
{
    if (!error)
        warn_of_no_match(opened->source, &opened->tree);
    open_trace_deinit(opened);
    return error;
}

static struct error *read_tree_of_calls(const struct recording_source *source, struct call_tree *tree)
{
    struct open_trace calls;
    struct error *error = open_calls(source, &calls);
    if (!error)
        error = call_tree_add_calls(&calls.names);
    mark_idle_threads(&calls.tree);
    *tree = calls.tree;
    calls.tree = (struct call_tree){0};
    open_trace_deinit(&calls);
    return error;
}

static struct error *read_tree_of_samples(const struct recording_source *source, struct call_tree *tree)
{
    *tree = (struct call_tree){.kind = RECORDING_SAMPLES};
    if (source->filter.min_time)
        return error_usage("--min-time needs the durations of calls, which a table of samples does not have");
    if (filter_has_window(&source->filter))
        return error_usage("--from and --until need times, which the samples of %s do not have", source->path);
    sample_set_vector sets = {0};
    struct error *error = read_samples(source->path, &sets);
    bool is_mixed = samples_mix_units(&sets);
    for (size_t i = 0; !error && i < sets.count; i++) {
        if (is_mixed)
            sets.items[i].period = 0; /* so that all are only counted */
        call_tree_add_samples(tree, &sets.items[i]);
    }
    sample_sets_deinit(&sets);
    call_tree_filter(tree, &source->filter);
    return error;
}

struct error *read_call_tree(const struct recording_source *source, enum recording_kind kind, struct call_tree *tree)
{
    TRY(kind == RECORDING_CALLS ? read_tree_of_calls(source, tree) : read_tree_of_samples(source, tree));
    if (filter_is_set(&source->filter))
        call_tree_drop_unused_functions(tree);
    warn_of_no_match(source, tree);
    return NULL;
}

struct error *open_memory(const struct recording_source *source, struct memory_recording *recording)
{
    TRY(memory_recording_read(source->path, recording));
    if (source->filter.thread)
        TRY(memory_recording_keep_thread(recording, source->filter.thread));
    warn_of_loss(source, recording->lost, "runs of instructions");
    return NULL;
}

struct error *close_memory(struct memory_recording *recording, struct error *error)
{
    memory_recording_deinit(recording);
    return error;
}
