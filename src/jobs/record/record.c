/* Records a command that Graft starts. The program and its libraries are instrumented beforehand, as stand-ins. Files
 * that it loads or starts later are instrumented on request, while it waits. */
#include "jobs/record/record.h"

#include "base/files/file.h"
#include "base/files/scratch.h"
#include "base/memory.h"
#include "jobs/files/input.h"
#include "jobs/record/cached.h"
#include "jobs/record/call_selection.h"
#include "jobs/record/probe_kinds.h"
#include "jobs/record/sandbox.h"
#include "jobs/record/thread_ends.h"
#include "process/launch/loaded_files.h"
#include "process/launch/requests.h"
#include "recording/calls/calls.h"
#include "recording/memory/packer.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct recorder {
    const struct record_options *options;
    struct instrument_options instrument;
    struct stand_ins stand_ins;
    struct request_server server;
    struct sandbox_watch sandbox;
    struct pause_log *pauses; /* or NULL */
    uint32_t next_run_number;
    bool opens_libraries; /* some file of the command's may call dlopen */
};

static struct error *add_file(struct recorder *recorder, const char *name)
{
    struct image image;
    TRY(open_input(name, &image));
    struct error *error = NULL;
    if (!stand_in_for(&recorder->stand_ins, image.path))
        error = add_instrumented_stand_in(&recorder->stand_ins, &image, NULL, &recorder->instrument);
    image_close(&image);
    return error;
}

static bool imports_dlopen(const struct image *image)
{
    struct symbol_table symbols = image_dynamic_symbols(image);
    for (size_t i = 1; i < symbol_table_count(&symbols); i++) {
        Elf64_Sym symbol = symbol_table_entry(&symbols, i);
        if (symbol.st_shndx == SHN_UNDEF && strcmp(symbol_table_name(&symbols, &symbol), "dlopen") == 0)
            return true;
    }
    return false;
}

static struct error *add_if_admitted(struct recorder *recorder, const char *path)
{
    struct image image;
    TRY(image_open(path, &image));
    const Elf64_Phdr *tls = image_segment(&image, PT_TLS);
    const struct probe_kind *kind = probe_kind_of(recorder->instrument.kind);
    bool is_late = recorder->stand_ins.takes_requests;
    bool is_admitted = !(is_late && is_dynamic_program(&image) && !kind->follows_programs) &&
                       file_is_traced_unasked(&recorder->instrument, &image, kind->admits_internal_libraries);
    recorder->opens_libraries |= imports_dlopen(&image);
    if (tls && !is_late && !is_dynamic_program(&image))
        recorder->stand_ins.static_tls_size += tls->p_memsz + tls->p_align;
    image_close(&image);
    return is_admitted ? add_file(recorder, path) : NULL;
}

/* Adds a file that the user did not name. If it is refused, that is only a warning. */
static void add_unnamed(void *context, const char *path)
{
    struct recorder *recorder = context;
    struct error *refusal = add_if_admitted(recorder, path);
    if (refusal)
        recorder->instrument.listener->warn("not recorded: %s", refusal->message);
    error_destroy(refusal);
}

/* The loader also asks about files that it then passes over, such as libraries for another architecture. */
static void add_requested(void *context, const char *path)
{
    const struct recorder *recorder = context;
    struct image image;
    struct error *error = image_open(path, &image);
    image_close(&image);
    if (!error)
        add_unnamed(context, path);
    error_destroy(error);
    recorder->instrument.listener->progress(NULL, NULL, 0, 0);
}

static struct error *add_libraries(struct recorder *recorder, const char *program)
{
    struct image image;
    text_vector paths = {0};
    TRY(image_open(program, &image));
    struct error *error = find_libraries(&image, &paths);
    vector_for_each (path, &paths)
        add_unnamed(recorder, *path);
    texts_deinit(&paths);
    image_close(&image);
    return error;
}

/* Instruments the command's program and libraries, and starts the server that instruments later files on request. */
static struct error *add_command_files(struct recorder *recorder)
{
    char *program = NULL;
    struct error *error = find_program(recorder->options->workload.command[0], &program);
    if (!error)
        error = add_if_admitted(recorder, program);
    if (!error)
        error = add_libraries(recorder, program);
    free(program);
    if (!error && (recorder->opens_libraries || probe_kind_of(recorder->instrument.kind)->follows_programs))
        error = request_server_start(&recorder->stand_ins, add_requested, recorder, &recorder->server);
    return error;
}

void warn_if_empty(const struct record_options *options, const char *caveat)
{
    text_vector names = {0};
    uint64_t modules = recording_count_losses(options->output);
    error_destroy(folder_list(options->output, &names));
    vector_for_each (name, &names)
        modules += strstr(*name, MODULE_SUFFIX) != NULL;
    if (!modules)
        options->instrument.listener->warn("%s: nothing was recorded, since the %s ran none of the instrumented "
                                           "code; name the right file with --in%s",
                                           options->output, options->workload.command ? "command" : "process", caveat);
    texts_deinit(&names);
}

struct launch launch_for_recording(const struct record_options *options, const struct stand_ins *stand_ins)
{
    struct launch launch = launch_of_workload(&options->workload, stand_ins);
    launch.streams[1] = launch.load_streams[1] = options->quiets_output ? STDERR_FILENO : STDOUT_FILENO;
    launch.warn = options->instrument.listener->warn;
    return launch;
}

static struct error *run_with_packer(const struct recorder *recorder, const struct launch *launch,
                                     struct outcome *outcome)
{
    const struct record_options *options = recorder->options;
    const struct listener *listener = options->instrument.listener;
    struct packer packer = {recorder->instrument.folder, options->instrument.memory.max_size, options->modules,
                            options->sink};
    struct error *error = packer_start(&packer);
    if (!error)
        error = launch_run(launch, outcome);
    error = error_first(error, packer_stop(&packer));
    if (!error && packer.lacks_privilege)
        listener->warn("physical addresses are unavailable; run as root, with CAP_SYS_ADMIN");
    if (!error && packer.budget.left < 0)
        listener->warn("%s: reached --max-size, so the rest of the trace is only counted", options->output);
    return error;
}

static struct error *run_with_thread_ends(const struct recorder *recorder, const struct launch *launch,
                                          struct outcome *outcome)
{
    struct thread_ends ends;
    thread_ends_start(recorder->instrument.folder, &ends);
    struct error *error = launch_run(launch, outcome);
    thread_ends_finish(&ends);
    return error;
}

static struct error *run(const struct recorder *recorder, struct outcome *outcome)
{
    struct launch launch = launch_for_recording(recorder->options, &recorder->stand_ins);
    if (recorder->instrument.kind == RECORDING_MEMORY)
        return run_with_packer(recorder, &launch, outcome);
    if (recorder->instrument.kind == RECORDING_CALLS)
        return run_with_thread_ends(recorder, &launch, outcome);
    return launch_run(&launch, outcome);
}

/* The runtime finds the log beside the loss pipe. */
static void start_pause_log(struct recorder *recorder)
{
    char *path = text_format("%s" PAUSES_SUFFIX, recorder->sandbox.loss_pipe);
    recorder->server.pauses = recorder->pauses = pause_log_create(path);
    free(path);
}

static struct error *record_in(struct recorder *recorder, const char *scratch, struct outcome *outcome)
{
    const struct record_options *options = recorder->options;
    TRY(recording_check_place(options->output, options->instrument.kind, options->append));
    TRY(check_command(options->workload.command[0]));
    TRY(stand_ins_init(scratch, "instrumented", &recorder->stand_ins));
    TRY(stand_ins_suit_command(&recorder->stand_ins, options->workload.command, options->instrument.listener->warn));
    vector_for_each (name, options->files)
        TRY(add_file(recorder, *name));
    if (!options->files->count)
        TRY(add_command_files(recorder));
    if (!recorder->server.make)
        selection_warn_of_unmatched(recorder->instrument.selection, recorder->instrument.listener);

    if (recorder->server.make && options->instrument.kind == RECORDING_CALLS)
        start_pause_log(recorder);
    TRY(recording_start(options->output, options->instrument.kind, options->append));
    sandbox_watch_begin(&recorder->sandbox, recorder->instrument.folder);
    recorder->instrument.listener->progress(NULL, NULL, 0, 0);
    TRY(run(recorder, outcome));
    if (recorder->server.make) {
        request_server_stop(&recorder->server);
        selection_warn_of_unmatched(recorder->instrument.selection, recorder->instrument.listener);
    }
    TRY(sandbox_watch_finish(&recorder->sandbox, outcome, recorder->instrument.listener));
    warn_if_empty(options, stand_ins_caveat(&recorder->stand_ins));
    if (options->instrument.kind == RECORDING_CALLS)
        calls_recording_trim(options->output);
    return NULL;
}

struct error *record_command_run(const struct record_options *options, struct outcome *outcome)
{
    char *scratch;
    TRY(scratch_create_folder(NULL, &scratch));
    char *folder = path_absolute(options->output);
    struct recorder recorder = {options, .instrument = options->instrument};
    sandbox_watch_init(scratch, &recorder.sandbox);
    recorder.instrument.folder = folder;
    recorder.instrument.loss_pipe = recorder.sandbox.loss_pipe;
    recorder.instrument.memory.packer = packer_identity();
    recorder.instrument.next_run_number = &recorder.next_run_number;
    recorder.instrument.is_named = options->files->count;
    struct error *error = record_in(&recorder, scratch, outcome);
    request_server_stop(&recorder.server);
    pause_log_destroy(recorder.pauses);
    stand_ins_deinit(&recorder.stand_ins);
    sandbox_watch_deinit(&recorder.sandbox);
    scratch_remove(scratch);
    free(scratch);
    free(folder);
    return error;
}

struct error *record_with_probes(const struct record_options *options, struct outcome *outcome)
{
    return options->workload.command ? record_command_run(options, outcome) : record_process(options);
}
