/* Exports a profile as BOLT's .fdata. That format describes one file, so by default it gets the one that ran the most.
 */
#include "base/files/file.h"
#include "base/memory.h"
#include "jobs/files/input.h"
#include "jobs/read/profiles.h"
#include "jobs/report/export.h"

#include <string.h>

struct busiest_file {
    char *path;
    uint64_t weight;
    size_t rivals;
};

static void consider(struct busiest_file *busiest, const char *path, uint64_t weight)
{
    busiest->rivals += weight && busiest->path && strcmp(path, busiest->path) != 0;
    if (path[0] != '/' || weight <= busiest->weight)
        return;
    free(busiest->path);
    busiest->path = text_copy(path);
    busiest->weight = weight;
}

static struct error *find_busiest_counted(const char *path, struct busiest_file *busiest)
{
    struct counts_recording recording = {0};
    struct error *error = counts_recording_add_folder(&recording, path);
    for (size_t i = 0; !error && i < recording.modules.count; i++) {
        counted_function_vector functions = {0};
        uint64_t instructions = 0;
        error = error_about(path, module_read_functions(&recording.modules.items[i], false, &functions));
        vector_for_each (function, &functions)
            instructions += function->instructions;
        consider(busiest, recording.modules.items[i].path, instructions);
        counted_functions_deinit(&functions);
    }
    counts_recording_deinit(&recording);
    return error;
}

static struct error *find_busiest_sampled(const char *path, struct busiest_file *busiest)
{
    sample_set_vector sets = {0};
    struct error *error = read_samples(path, &sets);
    for (const struct sample_set *set = sets.items; !error && set < sets.items + sets.count; set++) {
        struct map counts = {0};
        vector_for_each (node, &set->nodes)
            if (node->parent != NO_INDEX)
                *map_at(&counts, set->places.items[node->place].file) += node->counts[SAMPLE_RUNNING];
        for (size_t i = 0; i < set->files.count; i++)
            consider(busiest, set->files.items[i].path, *map_at(&counts, i));
        map_deinit(&counts);
    }
    sample_sets_deinit(&sets);
    return error;
}

static struct error *open_exported_file(const struct recording_source *source, struct image *image)
{
    if (source->file)
        return open_input(source->file, image);
    struct busiest_file busiest = {0};
    enum recording_kind kind;
    TRY(source_kind_of(source->path, &kind));
    struct error *error =
        (kind == RECORDING_COUNTS ? find_busiest_counted : find_busiest_sampled)(source->path, &busiest);
    struct error *refusal = error || !busiest.path ? NULL : open_input(busiest.path, image);
    if (refusal || (!error && !busiest.path))
        error =
            error_create("%s; name the file with --in", refusal ? refusal->message : "no file ran in the recording");
    else if (!error && busiest.rivals)
        source->listener->warn("an .fdata is of one file, so it is of %s, which ran the most; choose another with --in",
                               busiest.path);
    error_destroy(refusal);
    free(busiest.path);
    return error;
}

struct error *write_fdata(const struct recording_source *source, const char *output)
{
    struct image image = {0};
    struct program program = {0};
    byte_buffer text = {0};
    TRY(open_exported_file(source, &image));
    struct error *error = file_check_writable(output);
    if (!error)
        error = program_load(&image, &program);
    if (!error)
        error = format_fdata(source, &program, &text);
    if (!error)
        error = file_write(output, buffer_span(&text, 0), file_default_mode());
    vector_deinit(&text);
    program_deinit(&program);
    image_close(&image);
    return error;
}
