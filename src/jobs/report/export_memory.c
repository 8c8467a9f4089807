/* Exports a `memory` recording for DynamoRIO (a folder with a file for each thread) or ChampSim (one thread). */
#include "base/files/file.h"
#include "base/files/scratch.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "jobs/report/export.h"
#include "report/export/champsim.h"
#include "report/export/drmemtrace.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#define DRMEMTRACE_PREFIX "drmemtrace."

enum {
    PROGRESS_STEPS = 100,
    STEPS_FOR_NOTE = 10,
    LONG_EXPORT = 50 * 1000 * 1000, /* from so many records on, a log gets notes of the progress too */
};

/* An export under way. Its work is measured in records, which are estimates. */
struct memory_export {
    struct memory_recording *recording;
    const struct recording_source *source;
    struct replay_progress progress;
    uint64_t total;
    uint64_t done;    /* in the threads that are finished */
    uint64_t present; /* of the thread that is being written */
    size_t step;      /* the last that was shown */
};

static uint64_t work_of(const struct memory_recording *recording, const struct memory_thread *thread)
{
    uint64_t records = estimate_records(recording, thread);
    return recording->excerpt.limit ? min_u64(records, recording->excerpt.limit) : records;
}

static void show_progress(void *context, double share_done)
{
    struct memory_export *export = context;
    const struct listener *listener = export->source->listener;
    double done = (double)export->done + share_done * (double)export->present;
    size_t step = (size_t)(PROGRESS_STEPS * done / (double)max_u64(export->total, 1));
    if (step <= export->step || step >= PROGRESS_STEPS)
        return;
    if (export->total >= LONG_EXPORT && step / STEPS_FOR_NOTE > export->step / STEPS_FOR_NOTE)
        listener->note("exported %zu%% of about %" PRIu64 " million records", step, export->total / 1000000);
    listener->progress("exporting", export->source->path, step, PROGRESS_STEPS);
    export->step = step;
}

static bool is_left_empty(const struct memory_export *export)
{
    return excerpt_is_set(&export->recording->excerpt) && !export->progress.has_instructions;
}

static struct error *nothing_is_left(const struct memory_export *export)
{
    return error_create("%s: has no instruction in that window; `graft view` shows the times and the records' numbers",
                        export->source->path);
}

/* A thread that has nothing in the excerpt gets no file. */
static struct error *write_thread(struct memory_export *export, const struct memory_thread *thread, uint32_t id,
                                  const char *folder)
{
    char *path = text_format("%s/" DRMEMTRACE_PREFIX "%" PRIu32 ".trace.gz", folder, id);
    struct file_output output;
    export->present = work_of(export->recording, thread);
    struct error *error = file_output_begin(path, &output);
    if (!error)
        error = file_output_end(&output, file_default_mode(),
                                export_drmemtrace(export->recording, thread, id, output.stream, &export->progress));
    export->done += export->present;
    if (is_left_empty(export))
        path_remove(path);
    free(path);
    return error;
}

/* An ID comes twice when a thread calls exec, or when runs are added up. */
static struct error *write_threads(struct memory_export *export, const char *folder)
{
    const struct memory_recording *recording = export->recording;
    struct map uses = {0};
    struct error *error = NULL;
    size_t empty = 0;
    vector_for_each (thread, &recording->threads)
        export->total += work_of(recording, thread);
    for (size_t i = 0; !error && i < recording->threads.count; i++) {
        const struct memory_thread *thread = &recording->threads.items[i];
        uint32_t id = thread->owner.thread + (uint32_t)((*map_at(&uses, thread->owner.thread))++ << OWNER_PID_BITS);
        error = write_thread(export, thread, id, folder);
        empty += is_left_empty(export);
    }
    map_deinit(&uses);
    return !error && empty && empty == recording->threads.count ? nothing_is_left(export) : error;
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

static struct error *write_folder(struct memory_export *export, const char *output)
{
    char *absolute = path_absolute(output);
    char *parent = path_folder(absolute);
    char *staged = NULL;
    struct error *error = check_only_exports(absolute);
    if (!error)
        error = scratch_create_folder(parent, &staged);
    if (!error)
        error = write_threads(export, staged);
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

static struct error *write_longest(struct memory_export *export, const char *path)
{
    struct memory_recording *recording = export->recording;
    const struct recording_source *source = export->source;
    const struct memory_thread *longest = recording->threads.items;
    if (!recording->threads.count)
        return error_create("%s: holds no thread, so there is nothing to export", source->path);
    vector_for_each (thread, &recording->threads)
        longest = estimate_records(recording, thread) > estimate_records(recording, longest) ? thread : longest;
    if (recording->threads.count > 1)
        source->listener->warn("%s: ChampSim's format holds one thread, so it gets the longest, %" PRIu32
                               "; choose another with --thread",
                               source->path, longest->owner.thread);
    struct file_output output;
    const char *suffix = strrchr(path, '.');
    TRY(file_output_begin(path, &output));
    export->total = export->present = work_of(recording, longest);
    struct error *error =
        export_champsim(recording, longest, suffix && strcmp(suffix, ".gz") == 0, output.stream, &export->progress);
    return file_output_end(&output, file_default_mode(),
                           !error && is_left_empty(export) ? nothing_is_left(export) : error);
}

static struct error *run_export(const struct recording_source *source, const char *output,
                                struct error *(*write)(struct memory_export *export, const char *output))
{
    struct memory_recording recording;
    struct memory_export export = {&recording, source, {&export, show_progress}};
    struct error *error = open_memory(source, &recording);
    if (!error)
        error = write(&export, output);
    source->listener->progress(NULL, NULL, 0, 0);
    return close_memory(&recording, error);
}

struct error *write_drmemtrace(const struct recording_source *source, const char *output)
{
    return run_export(source, output, write_folder);
}

struct error *write_champsim(const struct recording_source *source, const char *output)
{
    return run_export(source, output, write_longest);
}
