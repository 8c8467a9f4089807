#include "jobs/reading.h"

#include "base/file.h"
#include "base/memory.h"
#include "report/counts.h"

#include <string.h>

struct error *read_call_tree(const char *path, enum recording_kind kind, struct call_tree *tree)
{
    *tree = (struct call_tree){.kind = kind};
    sample_set_vector sets = {0};
    struct error *error = sample_sets_read(path, &sets);
    for (size_t i = 0; !error && i < sets.count; i++)
        call_tree_add_samples(tree, &sets.items[i]);
    sample_sets_deinit(&sets);
    return error;
}

static struct error *check_not_recorded(const char *module, const char *output)
{
    if (!file_is_same(module, output))
        return NULL;
    return error_create("%s: is a recorded program, which Graft never overwrites; choose another name with -o", output);
}

/* Frees the contents. */
static struct error *write_unless(struct error *error, const char *output, byte_buffer *contents)
{
    if (!error)
        error = file_write(output, buffer_span(contents, 0), file_default_mode());
    vector_deinit(contents);
    return error;
}

static struct error *write_lcov(const char *path, enum recording_kind kind, const char *output,
                                const struct listener *listener)
{
    (void)kind;
    struct recording recording = {0};
    byte_buffer contents = {0};
    text_vector skipped = {0};
    struct error *error = recording_add(&recording, path);
    for (size_t i = 0; !error && i < recording.modules.count; i++)
        error = check_not_recorded(recording.modules.items[i].path, output);
    error = write_unless(error ? error : export_lcov(&recording, &contents, &skipped), output, &contents);
    for (size_t i = 0; !error && i < skipped.count; i++)
        listener->warn("left out: %s", skipped.items[i]);
    texts_deinit(&skipped);
    recording_deinit(&recording);
    return error;
}

static struct error *write_tree(const char *path, enum recording_kind kind, const char *output,
                                void (*export)(struct call_tree *, byte_buffer *))
{
    struct call_tree tree;
    byte_buffer contents = {0};
    struct error *error = read_call_tree(path, kind, &tree);
    for (size_t i = 0; !error && i < tree.modules.count; i++)
        error = check_not_recorded(tree.modules.items[i].path, output);
    if (!error)
        export(&tree, &contents);
    call_tree_deinit(&tree);
    return write_unless(error, output, &contents);
}

static struct error *write_folded(const char *path, enum recording_kind kind, const char *output,
                                  const struct listener *listener)
{
    (void)listener;
    return write_tree(path, kind, output, export_folded);
}

static struct error *write_pprof(const char *path, enum recording_kind kind, const char *output,
                                 const struct listener *listener)
{
    (void)listener;
    return write_tree(path, kind, output, export_pprof);
}

const struct export_format export_formats[] = {
    {"lcov", 1 << RECORDING_COUNTS, write_lcov},
    {"folded", 1 << RECORDING_SAMPLES | 1 << RECORDING_CALLS, write_folded},
    {"pprof", 1 << RECORDING_SAMPLES | 1 << RECORDING_CALLS, write_pprof},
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
        error = error ? error : sample_sets_read(*path, &sets);
    vector_for_each (set, &sets)
        error = error ? error : sample_set_write(set, folder);
    sample_sets_deinit(&sets);
    return error;
}

struct error *merge_recordings(const text_vector *paths, const char *output)
{
    enum recording_kind kind = RECORDING_COUNTS;
    TRY(recording_kind_of(paths->items[0], &kind));
    return kind == RECORDING_COUNTS ? merge_counts(paths, output) : recording_create(output, kind, copy_samples, paths);
}
