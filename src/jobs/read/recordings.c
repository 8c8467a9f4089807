/* Wraps the readers in recording/, adding names for functions and warnings of lost records. */
#include "jobs/read/recordings.h"

#include <inttypes.h>

void warn_of_loss(const struct recording_source *source, uint64_t lost, const char *what)
{
    if (lost && source->listener)
        source->listener->warn("%s: lacks %" PRIu64 " %s or processes, which were lost", source->path, lost, what);
}

struct error *open_calls(const struct recording_source *source, struct open_calls *calls)
{
    calls->tree = (struct call_tree){.kind = RECORDING_CALLS};
    struct error *error = calls_recording_read(source->path, &calls->recording);
    trace_names_init(&calls->recording, &calls->tree, &calls->names);
    if (!error)
        warn_of_loss(source, calls->recording.lost, "records");
    return error;
}

struct error *close_calls(struct open_calls *calls, struct error *error)
{
    call_tree_deinit(&calls->tree);
    trace_names_deinit(&calls->names);
    calls_recording_deinit(&calls->recording);
    return error;
}

static struct error *read_tree_of_calls(const char *path, struct call_tree *tree)
{
    struct open_calls calls;
    struct error *error = open_calls(&(struct recording_source){path}, &calls);
    if (!error)
        error = call_tree_add_calls(&calls.names);
    *tree = calls.tree;
    calls.tree = (struct call_tree){0};
    return close_calls(&calls, error);
}

static struct error *read_tree_of_samples(const char *path, struct call_tree *tree)
{
    *tree = (struct call_tree){.kind = RECORDING_SAMPLES};
    sample_set_vector sets = {0};
    struct error *error = read_samples(path, &sets);
    bool is_mixed = samples_mix_units(&sets);
    for (size_t i = 0; !error && i < sets.count; i++) {
        if (is_mixed)
            sets.items[i].period = 0; /* so that all are only counted */
        call_tree_add_samples(tree, &sets.items[i]);
    }
    sample_sets_deinit(&sets);
    return error;
}

struct error *read_call_tree(const struct recording_source *source, enum recording_kind kind, struct call_tree *tree)
{
    return kind == RECORDING_CALLS ? read_tree_of_calls(source->path, tree) : read_tree_of_samples(source->path, tree);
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
