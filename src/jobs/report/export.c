/* The table of export formats, and the steps that open a recording and write the file for most of them. */
#include "jobs/report/export.h"

#include "base/files/file.h"
#include "report/export/lcov.h"
#include "report/export/timeline_exports.h"
#include "report/export/tree_exports.h"

/* Writes the contents unless there is an `error`, which is passed on. Frees the contents either way. */
static struct error *write_unless(struct error *error, const char *output, byte_buffer *contents)
{
    if (!error)
        error = file_write(output, buffer_span(contents, 0), file_default_mode());
    vector_deinit(contents);
    return error;
}

static struct error *write_lcov(const struct recording_source *source, const char *output)
{
    struct counts_recording recording = {0};
    byte_buffer contents = {0};
    text_vector skipped = {0};
    struct error *error = counts_recording_add_folder(&recording, source->path);
    error = write_unless(error ? error : export_lcov(&recording, &contents, &skipped), output, &contents);
    for (size_t i = 0; !error && i < skipped.count; i++)
        source->listener->warn("left out: %s", skipped.items[i]);
    texts_deinit(&skipped);
    counts_recording_deinit(&recording);
    return error;
}

static struct error *write_tree(const struct recording_source *source, const char *output,
                                void (*export)(struct call_tree *, FILE *))
{
    struct call_tree tree;
    struct file_output file;
    enum recording_kind kind = RECORDING_CALLS;
    TRY(source_kind_of(source->path, &kind));
    struct error *error = read_call_tree(source, kind, &tree);
    if (!error) {
        warn_of_loss(source, tree.lost, "records");
        note_what_was_filtered(source, &tree);
        error = file_output_begin(output, &file);
    }
    if (!error) {
        export(&tree, file.stream);
        error = file_output_end(&file, file_default_mode(), NULL);
    }
    call_tree_deinit(&tree);
    return error;
}

static struct error *write_folded(const struct recording_source *source, const char *output)
{
    return write_tree(source, output, export_folded);
}

static struct error *write_pprof(const struct recording_source *source, const char *output)
{
    struct recording_source with_lines = *source;
    with_lines.wants_lines = true;
    return write_tree(&with_lines, output, export_pprof);
}

static struct error *stream_timeline(const struct call_trace *trace, const char *path,
                                     struct error *(*export)(const struct call_trace *, FILE *))
{
    struct file_output output;
    TRY(file_output_begin(path, &output));
    return file_output_end(&output, file_default_mode(), export(trace, output.stream));
}

static struct error *write_timeline(const struct recording_source *source, const char *output,
                                    struct error *(*export)(const struct call_trace *, FILE *))
{
    struct open_trace opened;
    struct error *error = open_trace(source, &opened);
    if (!error)
        error = stream_timeline(opened.trace, output, export);
    if (!error)
        note_what_was_filtered(source, &opened.tree);
    return close_trace(&opened, error);
}

static struct error *write_perfetto(const struct recording_source *source, const char *output)
{
    return write_timeline(source, output, export_perfetto);
}

static struct error *write_chrome(const struct recording_source *source, const char *output)
{
    return write_timeline(source, output, export_chrome);
}

const struct export_format export_formats[] = {
    {"fdata", 1 << RECORDING_COUNTS | 1 << RECORDING_SAMPLES, write_fdata},
    {"lcov", 1 << RECORDING_COUNTS, write_lcov},
    {"perfetto", 1 << RECORDING_SAMPLES | 1 << RECORDING_CALLS, write_perfetto},
    {"chrome", 1 << RECORDING_SAMPLES | 1 << RECORDING_CALLS, write_chrome},
    {"folded", 1 << RECORDING_SAMPLES | 1 << RECORDING_CALLS, write_folded},
    {"pprof", 1 << RECORDING_SAMPLES | 1 << RECORDING_CALLS, write_pprof},
    {"drmemtrace", 1 << RECORDING_MEMORY, write_drmemtrace},
    {"champsim", 1 << RECORDING_MEMORY, write_champsim},
    {0},
};
