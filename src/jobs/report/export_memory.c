/* Exports a `memory` recording for DynamoRIO (a folder with a file for each thread) or ChampSim (one thread). */
#include "base/files/file.h"
#include "base/files/scratch.h"
#include "base/memory.h"
#include "jobs/report/export.h"
#include "report/export/champsim.h"
#include "report/export/drmemtrace.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#define DRMEMTRACE_PREFIX "drmemtrace."

/* An ID comes twice when a thread calls exec, or when runs are added up. */
static struct error *write_threads(struct memory_recording *recording, const char *folder)
{
    struct map uses = {0};
    struct error *error = NULL;
    for (size_t i = 0; !error && i < recording->threads.count; i++) {
        const struct memory_thread *thread = &recording->threads.items[i];
        uint32_t id = thread->owner.thread + (uint32_t)((*map_at(&uses, thread->owner.thread))++ << OWNER_PID_BITS);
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

struct error *write_drmemtrace(const struct recording_source *source, const char *output)
{
    struct memory_recording recording;
    struct error *error = open_memory(source, &recording);
    return close_memory(&recording, error ? error : write_folder(&recording, output));
}

static uint64_t length_of(const struct memory_thread *thread)
{
    uint64_t bytes = (thread->ring.produced - thread->ring.consumed) * BUFFER_LIMIT;
    vector_for_each (chunk, &thread->chunks)
        bytes += chunk->header.raw_size;
    return bytes;
}

static struct error *write_longest(struct memory_recording *recording, const struct recording_source *source,
                                   const char *path)
{
    const struct memory_thread *longest = recording->threads.items;
    if (!recording->threads.count)
        return error_create("%s: holds no thread, so there is nothing to export", source->path);
    vector_for_each (thread, &recording->threads)
        longest = length_of(thread) > length_of(longest) ? thread : longest;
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

struct error *write_champsim(const struct recording_source *source, const char *output)
{
    struct memory_recording recording;
    struct error *error = open_memory(source, &recording);
    return close_memory(&recording, error ? error : write_longest(&recording, source, output));
}
