/* Wraps the readers in recording/, adding names for functions and warnings of lost records. */
#include "jobs/read/recordings.h"

#include "base/numbers.h"
#include "report/imbalance.h"
#include "report/sample_tree.h"

#include <inttypes.h>
#include <string.h>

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

/* Reads sample sets, with times that can be compared. If something needs times, `needing` says what. */
static struct error *read_aligned_samples(const char *path, const char *needing, sample_set_vector *sets)
{
    TRY(read_samples(path, sets));
    bool is_mixed = samples_mix_units(sets);
    vector_for_each (set, sets) {
        if (needing && !set->has_times && set->nodes.count)
            return error_create("%s: has samples without times, which %s; record again, with perf adding --timestamp",
                                path, needing);
        set->period = is_mixed ? 0 : set->period; /* so that all are only counted */
    }
    sample_sets_align(sets);
    return NULL;
}

static struct error *open_samples(const struct recording_source *source, struct open_trace *opened)
{
    *opened = (struct open_trace){&opened->samples.trace, source, {.kind = RECORDING_SAMPLES}};
    TRY(read_aligned_samples(source->path, "a timeline needs", &opened->sets));
    sample_trace_init(&opened->sets, &opened->tree, &source->filter, &opened->samples);
    return NULL;
}

struct error *open_trace(const struct recording_source *source, struct open_trace *opened)
{
    enum recording_kind kind = RECORDING_CALLS;
    *opened = (struct open_trace){.source = source};
    TRY(source_kind_of(source->path, &kind));
    TRY((kind == RECORDING_SAMPLES ? open_samples : open_calls)(source, opened));
    if (opened->recording.options.is_summary)
        return error_about(source->path, summary_has_no_timeline());
    warn_of_loss(source, opened->tree.lost, "records");
    char *left_out = describe_left_out(&opened->tree.left_out);
    for (char *rest = left_out; rest && *rest && source->listener;)
        source->listener->note("%s: %s", source->path, strsep(&rest, "\n"));
    free(left_out);
    return NULL;
}

static void open_trace_deinit(struct open_trace *opened)
{
    call_tree_deinit(&opened->tree);
    trace_names_deinit(&opened->names);
    calls_recording_deinit(&opened->recording);
    sample_trace_deinit(&opened->samples);
    sample_sets_deinit(&opened->sets);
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
    const struct filter *filter = &source->filter;
    *tree = (struct call_tree){.kind = RECORDING_SAMPLES, .keeps_lines = source->wants_lines};
    if (filter->min_time)
        return error_usage("--min-time needs the durations of calls, which a table of samples does not have");
    sample_set_vector sets = {0};
    struct error *error =
        read_aligned_samples(source->path, filter_has_window(filter) ? "--from and --until need" : NULL, &sets);
    for (size_t i = 0; !error && i < sets.count; i++) {
        if (filter_has_window(filter))
            sample_set_clip(&sets.items[i], filter->from, filter->until ? filter->until : UINT64_MAX);
        call_tree_add_samples(tree, &sets.items[i], NULL);
    }
    sample_sets_deinit(&sets);
    call_tree_filter(tree, filter);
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
    const struct filter *filter = &source->filter;
    TRY(memory_recording_read(source->path, recording));
    recording->excerpt =
        (struct excerpt){filter->from, filter->until, filter->skip, filter->limit, filter->counts_instructions};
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
