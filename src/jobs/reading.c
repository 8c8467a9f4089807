#include "jobs/reading.h"

#include "base/file.h"
#include "base/numbers.h"
#include "jobs/input.h"
#include "jobs/profiles.h"
#include "report/counts.h"
#include "report/timeline.h"

#include <inttypes.h>
#include <string.h>

struct open_trace {
    struct calls_recording recording;
    struct trace_names names;
};

static struct error *open_trace(const char *path, struct call_tree *tree, struct open_trace *trace)
{
    *tree = (struct call_tree){.kind = RECORDING_CALLS};
    struct error *error = calls_recording_read(path, &trace->recording);
    trace_names_init(&trace->recording, tree, &trace->names);
    return error;
}

static struct error *close_trace(struct open_trace *trace, struct error *error)
{
    trace_names_deinit(&trace->names);
    calls_recording_deinit(&trace->recording);
    return error;
}

static void warn_of_loss(const struct trace_source *source, uint64_t lost)
{
    if (lost)
        source->listener->warn("%s: lacks %" PRIu64 " records or processes, which were lost", source->path, lost);
}

struct error *view_calls(const struct trace_source *source, uint64_t skip, uint64_t limit)
{
    struct call_tree tree;
    struct open_trace trace;
    struct error *error = open_trace(source->path, &tree, &trace);
    if (!error)
        warn_of_loss(source, trace.recording.lost);
    error = close_trace(&trace, error ? error : print_timeline(&trace.names, skip, limit));
    call_tree_deinit(&tree);
    return error;
}

struct error *read_call_tree(const char *path, enum recording_kind kind, struct call_tree *tree)
{
    if (kind == RECORDING_CALLS) {
        struct open_trace trace;
        struct error *error = open_trace(path, tree, &trace);
        return close_trace(&trace, error ? error : call_tree_add_calls(&trace.names));
    }
    *tree = (struct call_tree){.kind = kind};
    sample_set_vector sets = {0};
    struct error *error = read_samples(path, &sets);
    for (size_t i = 0; !error && i < sets.count; i++)
        call_tree_add_samples(tree, &sets.items[i]);
    sample_sets_deinit(&sets);
    return error;
}

/* Frees the contents. */
static struct error *write_unless(struct error *error, const char *output, byte_buffer *contents)
{
    if (!error)
        error = file_write(output, buffer_span(contents, 0), file_default_mode());
    vector_deinit(contents);
    return error;
}

static struct error *write_lcov(const struct trace_source *source, const char *output)
{
    struct recording recording = {0};
    byte_buffer contents = {0};
    text_vector skipped = {0};
    struct error *error = recording_add(&recording, source->path);
    for (size_t i = 0; !error && i < recording.modules.count; i++)
        error = check_not_recorded(recording.modules.items[i].path, output);
    error = write_unless(error ? error : export_lcov(&recording, &contents, &skipped), output, &contents);
    for (size_t i = 0; !error && i < skipped.count; i++)
        source->listener->warn("left out: %s", skipped.items[i]);
    texts_deinit(&skipped);
    recording_deinit(&recording);
    return error;
}

static struct error *write_tree(const struct trace_source *source, const char *output,
                                void (*export)(struct call_tree *, byte_buffer *))
{
    struct call_tree tree;
    byte_buffer contents = {0};
    enum recording_kind kind = RECORDING_CALLS;
    TRY(source_kind_of(source->path, &kind));
    struct error *error = read_call_tree(source->path, kind, &tree);
    for (size_t i = 0; !error && i < tree.modules.count; i++)
        error = check_not_recorded(tree.modules.items[i].path, output);
    if (!error) {
        warn_of_loss(source, tree.lost);
        export(&tree, &contents);
    }
    call_tree_deinit(&tree);
    return write_unless(error, output, &contents);
}

static struct error *write_folded(const struct trace_source *source, const char *output)
{
    return write_tree(source, output, export_folded);
}

static struct error *write_pprof(const struct trace_source *source, const char *output)
{
    return write_tree(source, output, export_pprof);
}

static struct error *stream_timeline(const struct trace_names *names, const char *path,
                                     struct error *(*export)(const struct trace_names *, FILE *))
{
    struct file_output output;
    vector_for_each (traced, &names->recording->modules)
        TRY(check_not_recorded(traced->module.path, path));
    TRY(file_output_begin(path, &output));
    return file_output_end(&output, file_default_mode(), export(names, output.stream));
}

static struct error *write_timeline(const struct trace_source *source, const char *output,
                                    struct error *(*export)(const struct trace_names *, FILE *))
{
    struct call_tree tree;
    struct open_trace trace;
    struct error *error = open_trace(source->path, &tree, &trace);
    if (!error)
        warn_of_loss(source, trace.recording.lost);
    error = close_trace(&trace, error ? error : stream_timeline(&trace.names, output, export));
    call_tree_deinit(&tree);
    return error;
}

static struct error *write_perfetto(const struct trace_source *source, const char *output)
{
    return write_timeline(source, output, export_perfetto);
}

static struct error *write_chrome(const struct trace_source *source, const char *output)
{
    return write_timeline(source, output, export_chrome);
}

const struct export_format export_formats[] = {
    {"fdata", 1 << RECORDING_COUNTS | 1 << RECORDING_SAMPLES, write_fdata},
    {"lcov", 1 << RECORDING_COUNTS, write_lcov},
    {"perfetto", 1 << RECORDING_CALLS, write_perfetto},
    {"chrome", 1 << RECORDING_CALLS, write_chrome},
    {"folded", 1 << RECORDING_SAMPLES | 1 << RECORDING_CALLS, write_folded},
    {"pprof", 1 << RECORDING_SAMPLES | 1 << RECORDING_CALLS, write_pprof},
    {"drmemtrace", 1 << RECORDING_MEMORY, write_drmemtrace},
    {"champsim", 1 << RECORDING_MEMORY, write_champsim},
    {0},
};

static struct error *merge_counts(const text_vector *paths, const char *output)
{
    struct recording recording = {0};
    struct error *error = NULL;
    for (size_t i = 0; !error && i < paths->count; i++)
        error = recording_add(&recording, paths->items[i]);
    if (!error)
        error = recording_write(&recording, output);
    recording_deinit(&recording);
    return error;
}

static struct error *copy_samples(const void *paths, const char *folder)
{
    sample_set_vector sets = {0};
    struct error *error = NULL;
    vector_for_each (path, (const text_vector *)paths)
        error = error ? error : read_samples(*path, &sets);
    vector_for_each (set, &sets)
        error = error ? error : sample_set_write(set, folder);
    sample_sets_deinit(&sets);
    return error;
}

/* Names are unique to a process, and times are the clock's, so the files need only lie together. */
static struct error *copy_calls(const void *paths, const char *folder)
{
    static const char *const suffixes[] = {MODULE_SUFFIX, PROCESS_SUFFIX, CALLS_SUFFIX, ORIGINS_SUFFIX};
    uint64_t losses = 0;
    vector_for_each (path, (const text_vector *)paths) {
        struct calls_recording recording;
        struct error *error = calls_recording_read(*path, &recording);
        calls_recording_deinit(&recording);
        TRY(error);
        for (size_t i = 0; i < COUNT_OF(suffixes); i++)
            TRY(recording_copy_files(*path, suffixes[i], folder));
        losses += recording_count_losses(*path);
    }
    return recording_put_losses(folder, losses);
}

struct error *merge_recordings(const text_vector *paths, const char *output)
{
    enum recording_kind kind = RECORDING_COUNTS;
    TRY(source_kind_of(paths->items[0], &kind));
    if (kind == RECORDING_MEMORY)
        return recording_create(output, kind, merge_memory, paths);
    return kind == RECORDING_COUNTS
               ? merge_counts(paths, output)
               : recording_create(output, kind, kind == RECORDING_CALLS ? copy_calls : copy_samples, paths);
}
