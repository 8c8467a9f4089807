#include "jobs/record.h"

#include "base/file.h"
#include "base/scratch.h"
#include "jobs/input.h"
#include "recording/recording.h"

#include <sys/stat.h>
#include <unistd.h>

struct recorder {
    const struct record_options *options;
    struct instrument_options instrument;
    struct stand_ins stand_ins;
};

static void warn_of_lost_privilege(const char *path, const struct listener *listener)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return;
    bool changes_user = (status.st_mode & S_ISUID) && status.st_uid != geteuid();
    if (changes_user || ((status.st_mode & S_ISGID) && status.st_gid != getegid()))
        listener->warn("%s is set-%s-ID, but its stand-in gains no privilege; if it needs any, run Graft as that %s",
                       path, changes_user ? "user" : "group", changes_user ? "user" : "group");
}

struct error *add_instrumented_stand_in(struct stand_ins *stand_ins, const struct image *image,
                                        const struct instrument_options *options)
{
    byte_buffer file = {0};
    struct instrument_summary summary;
    struct error *error = instrument_image(image, options, &file, &summary);
    if (!error)
        error = stand_ins_add(stand_ins, image, buffer_span(&file, 0));
    if (!error)
        warn_of_lost_privilege(image->path, options->listener);
    vector_deinit(&file);
    return error;
}

static struct error *add_file(struct recorder *recorder, const char *name)
{
    struct image image;
    TRY(open_input(name, &image));
    struct error *error = stand_in_for(&recorder->stand_ins, image.path)
                              ? NULL
                              : add_instrumented_stand_in(&recorder->stand_ins, &image, &recorder->instrument);
    image_close(&image);
    return error;
}

/* The user did not ask for these by name, so one that is refused does not stop the rest. */
static struct error *add_if_admitted(struct recorder *recorder, const char *path)
{
    struct image image;
    TRY(image_open(path, &image));
    bool is_admitted = selection_admits_file(recorder->instrument.selection, &image);
    image_close(&image);
    return is_admitted ? add_file(recorder, path) : NULL;
}

static struct error *add_libraries(struct recorder *recorder, const char *program)
{
    struct image image;
    text_vector paths = {0};
    TRY(image_open(program, &image));
    struct error *error = find_libraries(&image, &paths);
    vector_for_each (path, &paths) {
        struct error *refusal = add_if_admitted(recorder, *path);
        if (refusal)
            recorder->instrument.listener->warn("not counted: %s", refusal->message);
        error_destroy(refusal);
    }
    texts_deinit(&paths);
    image_close(&image);
    return error;
}

static struct error *add_command_files(struct recorder *recorder)
{
    char *program = NULL;
    struct error *error = find_program(recorder->options->command[0], &program);
    if (!error)
        error = add_if_admitted(recorder, program);
    if (!error)
        error = add_libraries(recorder, program);
    free(program);
    return error;
}

static void warn_if_empty(const struct record_options *options, const struct stand_ins *stand_ins)
{
    text_vector names = {0};
    error_destroy(folder_list(options->output, &names));
    if (names.count == 1)
        options->instrument.listener->warn("%s: nothing was recorded, since the command ran none of the instrumented "
                                           "code; name the right file with --in%s",
                                           options->output, stand_ins_caveat(stand_ins));
    texts_deinit(&names);
}

static struct error *record_in(struct recorder *recorder, const char *scratch, struct outcome *outcome)
{
    const struct record_options *options = recorder->options;
    TRY(recording_check_place(options->output, options->instrument.kind, options->append));
    TRY(stand_ins_init(scratch, "instrumented", &recorder->stand_ins));
    vector_for_each (name, options->files)
        TRY(add_file(recorder, *name));
    if (!options->files->count)
        TRY(add_command_files(recorder));
    selection_warn_of_unmatched(recorder->instrument.selection, recorder->instrument.listener);

    TRY(recording_start(options->output, options->instrument.kind, options->append));
    recorder->instrument.listener->progress(NULL, NULL, 0, 0);
    struct launch launch = launch_of(options->command, &recorder->stand_ins);
    TRY(launch_run(&launch, outcome));
    warn_if_empty(options, &recorder->stand_ins);
    return NULL;
}

struct error *record_command_run(const struct record_options *options, struct outcome *outcome)
{
    char *scratch;
    TRY(scratch_create_folder(NULL, &scratch));
    char *folder = path_absolute(options->output);
    struct recorder recorder = {options, .instrument = options->instrument};
    recorder.instrument.folder = folder;
    struct error *error = record_in(&recorder, scratch, outcome);
    stand_ins_deinit(&recorder.stand_ins);
    scratch_remove(scratch);
    free(scratch);
    free(folder);
    return error;
}
