#include "jobs/traces.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/scratch.h"
#include "jobs/input.h"
#include "recording/folder.h"
#include "recording/relay.h"
#include "recording/replay.h"
#include "recording/trace_writer.h"
#include "report/memory.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#define DRMEMTRACE_PREFIX "drmemtrace."

static struct error *open_source(const struct trace_source *source, struct memory_recording *recording)
{
    TRY(memory_recording_read(source->path, recording));
    if (source->thread)
        TRY(memory_recording_keep_thread(recording, source->thread));
    if (recording->lost && source->listener)
        source->listener->warn("%s: lacks %" PRIu64 " runs of instructions or processes, which were lost", source->path,
                               recording->lost);
    return NULL;
}

static struct error *close_source(struct memory_recording *recording, struct error *error)
{
    memory_recording_deinit(recording);
    return error;
}

struct error *view_memory(const struct trace_source *source, uint64_t skip, uint64_t limit)
{
    struct memory_recording recording;
    struct error *error = open_source(source, &recording);
    return close_source(&recording, error ? error : print_memory_records(&recording, skip, limit));
}

struct error *report_memory(const struct trace_source *source, size_t limit, bool as_json)
{
    struct memory_recording recording;
    struct error *error = open_source(source, &recording);
    return close_source(&recording, error ? error : print_memory_report(&recording, limit, as_json));
}

/* An ID comes twice when a thread calls exec, or when runs are added up. */
static struct error *write_threads(struct memory_recording *recording, const char *folder)
{
    struct map uses = {0};
    struct error *error = NULL;
    for (size_t i = 0; !error && i < recording->threads.count; i++) {
        const struct memory_thread *thread = &recording->threads.items[i];
        uint32_t id =
            thread->owner.thread + (uint32_t)((*map_at(&uses, thread->owner.thread))++ << SLOT_OWNER_PID_BITS);
        char *path = text_format("%s/" DRMEMTRACE_PREFIX "%" PRIu32 ".trace.gz", folder, id);
        struct file_output output;
        error = file_output_begin(path, &output);
        if (!error)
            error =
                file_output_end(&output, file_default_mode(), export_drmemtrace(recording, thread, id, output.stream));
        free(path);
    }
    map_deinit(&uses);
    return error;
}

static struct error *check_only_exports(const char *path)
{
    struct stat status;
    text_vector names = {0};
    if (lstat(path, &status) != 0)
        return NULL;
    bool is_export = S_ISDIR(status.st_mode);
    struct error *error = is_export ? folder_list(path, &names) : NULL;
    vector_for_each (name, &names)
        is_export &= strncmp(*name, DRMEMTRACE_PREFIX, strlen(DRMEMTRACE_PREFIX)) == 0 && strstr(*name, ".trace.gz");
    texts_deinit(&names);
    return error || is_export ? error
                              : error_create("%s: exists and is no folder of exported traces, so it is left alone; "
                                             "choose another name with -o",
                                             path);
}

static struct error *write_folder(struct memory_recording *recording, const char *output)
{
    char *absolute = path_absolute(output);
    char *parent = path_folder(absolute);
    char *staged = NULL;
    struct error *error = check_only_exports(absolute);
    if (!error)
        error = scratch_create_folder(parent, &staged);
    if (!error)
        error = write_threads(recording, staged);
    if (!error) {
        path_remove(absolute);
        error = folder_publish(staged, output);
    }
    scratch_remove(staged);
    free(staged);
    free(parent);
    free(absolute);
    return error;
}

struct error *write_drmemtrace(const struct trace_source *source, const char *output)
{
    struct memory_recording recording;
    struct error *error = open_source(source, &recording);
    return close_source(&recording, error ? error : write_folder(&recording, output));
}

static uint64_t length_of(const struct memory_thread *thread)
{
    uint64_t bytes = (thread->ring.produced - thread->ring.consumed) * SLOT_LIMIT;
    vector_for_each (frame, &thread->frames)
        bytes += frame->header.raw_size;
    return bytes;
}

static struct error *write_longest(struct memory_recording *recording, const struct trace_source *source,
                                   const char *path)
{
    const struct memory_thread *longest = recording->threads.items;
    if (!recording->threads.count)
        return error_create("%s: holds no thread, so there is nothing to export", source->path);
    vector_for_each (thread, &recording->threads)
        longest = length_of(thread) > length_of(longest) ? thread : longest;
    vector_for_each (module, &recording->modules)
        TRY(check_not_recorded((*module)->code.path, path));
    if (recording->threads.count > 1)
        source->listener->warn("%s: ChampSim's format holds one thread, so it gets the longest, %" PRIu32
                               "; choose another with --thread",
                               source->path, longest->owner.thread);
    struct file_output output;
    const char *suffix = strrchr(path, '.');
    TRY(file_output_begin(path, &output));
    return file_output_end(&output, file_default_mode(),
                           export_champsim(recording, longest, suffix && strcmp(suffix, ".gz") == 0, output.stream));
}

struct error *write_champsim(const struct trace_source *source, const char *output)
{
    struct memory_recording recording;
    struct error *error = open_source(source, &recording);
    return close_source(&recording, error ? error : write_longest(&recording, source, output));
}

struct error *merge_memory(const void *paths, const char *folder)
{
    static const char *const suffixes[] = {MODULE_SUFFIX, PROCESS_SUFFIX, PAGES_SUFFIX};
    uint64_t losses = 0;
    vector_for_each (path, (const text_vector *)paths) {
        struct memory_recording recording;
        struct error *error = memory_recording_read(*path, &recording);
        TRY(close_source(&recording, error ? error : memory_recording_pack(&recording, folder)));
        for (size_t i = 0; i < COUNT_OF(suffixes); i++)
            TRY(recording_copy_files(*path, suffixes[i], folder));
        losses += recording_count_losses(*path);
    }
    return recording_put_losses(folder, losses);
}

static struct error *conclude(const struct machine *machine, const struct memory_recording *recording,
                              const struct simulate_options *options, const struct listener *listener)
{
    const struct machine_counts *counts = &machine->counts;
    if (options->machine.is_physical && counts->pages == counts->unavailable_pages)
        return error_create("the trace has no physical addresses; record it with --physical, as root");
    if (options->machine.is_physical && counts->unavailable_pages)
        listener->warn("%" PRIu64 " of %" PRIu64 " pages have no physical address, and keep their virtual one",
                       counts->unavailable_pages, counts->pages);
    if (options->machine.warm_up && !counts->accesses[LEVEL_L1I])
        listener->warn("the trace ends before its warm-up does");
    print_simulation(machine, recording, options->limit, options->as_json);
    return NULL;
}

static struct error *run_through(struct machine *machine, struct memory_recording *recording)
{
    struct relay relay = {machine_sink(machine)};
    struct error *error = trace_replay(recording, relay_sink(&relay));
    relay_finish(&relay);
    return error;
}

struct error *simulate_recording(const struct trace_source *source, const struct simulate_options *options)
{
    struct memory_recording recording;
    struct machine *machine = machine_create(&options->machine);
    struct error *error = open_source(source, &recording);
    if (!error)
        error = run_through(machine, &recording);
    if (!error)
        error = error_about(source->path, conclude(machine, &recording, options, source->listener));
    machine_destroy(machine);
    return close_source(&recording, error);
}

static struct error *add_figures(struct memory_recording *recording, const char *output, json_t *data)
{
    json_t *report;
    vector_for_each (module, &recording->modules)
        TRY(check_not_recorded((*module)->code.path, output));
    TRY(memory_report_json(recording, SIZE_MAX, &report));
    json_object_set_new(data, "report", report);
    json_object_set_new(data, "levels", machine_levels_json(&default_machine));
    struct machine *machine = machine_create(&default_machine);
    struct error *error = run_through(machine, recording);
    if (!error)
        json_object_set_new(data, "simulation", simulation_json(machine, recording, SIZE_MAX));
    machine_destroy(machine);
    return error;
}

struct error *add_memory_to_page(const struct trace_source *source, const char *output, json_t *data)
{
    struct memory_recording recording;
    struct error *error = open_source(source, &recording);
    return close_source(&recording, error ? error : add_figures(&recording, output, data));
}

struct error *simulate_command_run(const struct record_options *record, const struct simulate_options *options,
                                   struct outcome *outcome)
{
    char *scratch;
    TRY(scratch_create_folder(NULL, &scratch));
    char *folder = text_format("%s/trace", scratch);
    struct memory_recording recording = {folder};
    struct machine *machine = machine_create(&options->machine);
    struct record_options live = *record;
    live.output = folder;
    live.modules = &recording;
    live.sink = machine_sink(machine);
    struct error *error = record_command_run(&live, outcome);
    recording.lost = recording_count_losses(folder);
    if (!error)
        error = error_about(record->command[0], conclude(machine, &recording, options, record->instrument.listener));
    machine_destroy(machine);
    scratch_remove(scratch);
    free(scratch);
    free(folder);
    return close_source(&recording, error);
}
