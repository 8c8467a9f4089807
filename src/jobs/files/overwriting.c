/* Keeps each command's output away from its inputs; see the header. */
#include "jobs/files/overwriting.h"

#include "base/files/file.h"
#include "base/files/scratch.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "binary/elf/extension.h"
#include "jobs/read/recordings.h"
#include "process/launch/loaded_files.h"
#include "recording/counts/counts.h"
#include "symbolize/debug_file.h"

#include <string.h>
#include <unistd.h>

/* `input` may be NULL. */
static struct error *refuse_if_same(const char *input, const char *output, const char *role)
{
    if (!input || !file_is_same(input, output))
        return NULL;
    return error_create("%s: is %s, which Graft never overwrites; choose another name with -o", output, role);
}

struct error *check_not_input(const char *input, const char *output)
{
    return refuse_if_same(input, output, "the input itself");
}

struct error *check_distinct_outputs(const char *output, const char *other)
{
    char *paths[] = {path_resolved(output), path_resolved(other)};
    bool is_same = strcmp(paths[0], paths[1]) == 0;
    free(paths[0]);
    free(paths[1]);
    return is_same ? error_create("%s: is named for two results; give each a name of its own", other) : NULL;
}

static bool is_elf_file(const char *path)
{
    struct span bytes = {0};
    if (file_is_regular(path))
        error_destroy(file_map(path, &bytes));
    bool is_elf = bytes.size >= SELFMAG && memcmp(bytes.bytes, ELFMAG, SELFMAG) == 0;
    file_unmap(bytes);
    return is_elf;
}

/* Whether the file is ELF, and no output of Graft's. Most often an output replaces an earlier one, and then the
 * costly searches for debug files and libraries can be skipped. */
static bool is_foreign_elf_file(const char *path)
{
    if (!is_elf_file(path))
        return false;
    struct image image;
    error_destroy(image_open(path, &image));
    bool is_earlier_output = image.path && image_is_rewritten(&image);
    image_close(&image);
    return !is_earlier_output;
}

struct error *check_not_debug_file(const struct image *input, const char *output)
{
    if (!is_foreign_elf_file(output))
        return NULL;
    struct image debug = {0};
    struct build_id id = image_build_id(input);
    bool is_separate = !image_has_dwarf(input) && debug_file_open(&id, input, &debug);
    char *supplement = debug_file_supplement(is_separate ? &debug : input);
    struct error *error = error_first(refuse_if_same(debug.path, output, "the input's debug file"),
                                      refuse_if_same(supplement, output, "the input's debug file"));
    free(supplement);
    image_close(&debug);
    return error;
}

static bool is_name_in_recordings(const char *name)
{
    static const char *const suffixes[] = {MODULE_SUFFIX, COUNTER_FILE_SUFFIX, SAMPLES_SUFFIX, PROCESS_SUFFIX,
                                           CALLS_SUFFIX,  ORIGINS_SUFFIX,      RING_SUFFIX,    TRACE_SUFFIX,
                                           PAGES_SUFFIX,  TALLY_SUFFIX};
    const char *suffix = strrchr(name, '.');
    for (size_t i = 0; suffix && i < COUNT_OF(suffixes); i++)
        if (strcmp(suffix, suffixes[i]) == 0)
            return true;
    return strcmp(name, RECORDING_MARKER_NAME) == 0 ||
           strncmp(name, RECORDING_LOSS_PREFIX, strlen(RECORDING_LOSS_PREFIX)) == 0;
}

static bool is_linked_in(const char *recording, const char *output)
{
    text_vector names = {0};
    bool is_linked = false;
    if (access(output, F_OK) == 0)
        error_destroy(folder_list(recording, &names));
    vector_for_each (name, &names) {
        char *path = text_format("%s/%s", recording, *name);
        is_linked |= is_name_in_recordings(*name) && file_is_same(path, output);
        free(path);
    }
    texts_deinit(&names);
    return is_linked;
}

struct error *check_not_recording(const char *recording, const char *output)
{
    TRY(check_not_input(recording, output));
    char *folder = path_folder(output);
    bool is_part = file_is_same(recording, folder) && is_name_in_recordings(path_base_name(output));
    free(folder);
    if (is_part || is_linked_in(recording, output))
        return error_create("%s: would damage the recording that it lies in; choose another name with -o", output);
    return NULL;
}

static void list_program_files(const char *name, text_vector *paths)
{
    char *path = NULL;
    struct image program = {0};
    error_destroy(find_program(name, &path));
    if (!path)
        return;
    vector_push(paths, path);
    error_destroy(image_open(path, &program));
    if (program.path)
        error_destroy(find_libraries(&program, paths));
    image_close(&program);
}

struct error *check_not_in_command(char *const *command, const char *output)
{
    text_vector paths = {0};
    vector_push(&paths, path_search(command[0]));
    for (char *const *word = command + 1; *word; word++)
        vector_push(&paths, text_copy(*word));
    if (is_foreign_elf_file(output))
        list_program_files(command[0], &paths);
    struct error *error = NULL;
    vector_for_each (path, &paths)
        error = error_first(error, refuse_if_same(*path, output, "a file of the training command"));
    texts_deinit(&paths);
    return error;
}

/* Reading a recording opens programs, their rewrites and their debug files, wherever those are found. No export is an
 * ELF file, so none of those can be an earlier export. */
struct error *check_export_place(const char *recording, const char *output)
{
    TRY(check_not_recording(recording, output));
    if (is_elf_file(output))
        return error_create(
            "%s: is a recorded program or another ELF file, which an export or a report never overwrites; "
            "choose another name",
            output);
    sweep_beside(output);
    return NULL;
}

/* A recording in the output's place is kept as OUT.old, and the one that had that name is removed. */
struct error *check_merge_place(const text_vector *recordings, const char *output)
{
    char *absolute = path_absolute(output);
    char *old = text_format("%s.old", absolute);
    struct error *error = NULL;
    vector_for_each (recording, recordings)
        if (!error && file_is_same(*recording, old) && folder_is_recording(output))
            error = error_create("%s: is an input, and would be lost when %s is kept under that name; choose another "
                                 "name with -o",
                                 *recording, output);
    free(old);
    free(absolute);
    return error;
}

void sweep_beside(const char *output)
{
    char *absolute = path_absolute(output);
    char *folder = path_folder(absolute);
    scratch_sweep(folder);
    free(folder);
    free(absolute);
}
