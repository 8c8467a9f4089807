/* Merges each kind in its own manner: counts are summed, memory traces packed, and the other kinds' files copied. */
#include "jobs/report/merge.h"

#include "base/numbers.h"
#include "jobs/read/recordings.h"
#include "recording/counts/counts.h"
#include "recording/memory/trace_writer.h"

#include <sys/stat.h>

struct error *merge_counts(const text_vector *paths, const char *output)
{
    struct counts_recording recording = {0};
    struct error *error = NULL;
    for (size_t i = 0; !error && i < paths->count; i++)
        error = counts_recording_add_folder(&recording, paths->items[i]);
    if (!error)
        error = counts_recording_write(&recording, output);
    counts_recording_deinit(&recording);
    return error;
}

static struct error *copy_samples(const void *paths, const char *folder)
{
    sample_set_vector sets = {0};
    struct error *error = NULL;
    vector_for_each (path, (const text_vector *)paths) {
        error = error ? error : read_samples(*path, &sets);
        if (!error && samples_mix_units(&sets))
            error =
                error_create("%s: would mix samples of time with those of another event; merge each sort apart", *path);
    }
    vector_for_each (set, &sets)
        error = error ? error : sample_set_write(set, folder);
    sample_sets_deinit(&sets);
    return error;
}

/* The flight files of two recordings may have one name. */
static struct error *copy_flight(void *folder, const char *name, struct span *bytes)
{
    (void)name;
    return recording_add_file(folder, FLIGHT_SUFFIX, *bytes, false);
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
        TRY(recording_read_files(*path, FLIGHT_SUFFIX, copy_flight, (void *)folder));
        losses += recording_count_losses(*path);
    }
    return recording_put_losses(folder, losses);
}

static struct error *pack_memory(const void *paths, const char *folder)
{
    static const char *const suffixes[] = {MODULE_SUFFIX, PROCESS_SUFFIX, PAGES_SUFFIX};
    uint64_t losses = 0;
    vector_for_each (path, (const text_vector *)paths) {
        struct memory_recording recording;
        struct error *error = memory_recording_read(*path, &recording);
        TRY(close_memory(&recording, error ? error : memory_recording_pack(&recording, folder)));
        for (size_t i = 0; i < COUNT_OF(suffixes); i++)
            TRY(recording_copy_files(*path, suffixes[i], folder));
        losses += recording_count_losses(*path);
    }
    return recording_put_losses(folder, losses);
}

struct error *merge_samples(const text_vector *paths, const char *output)
{
    return recording_create(output, RECORDING_SAMPLES, copy_samples, paths);
}

struct error *merge_calls(const text_vector *paths, const char *output)
{
    return recording_create(output, RECORDING_CALLS, copy_calls, paths);
}

struct error *merge_memory(const text_vector *paths, const char *output)
{
    return recording_create(output, RECORDING_MEMORY, pack_memory, paths);
}

struct error *merge_recordings(const text_vector *paths, const char *output, recording_merger *merge)
{
    mode_t mask = recording_pass_on_privacy(paths->items[0]);
    for (size_t i = 1; i < paths->count; i++)
        recording_pass_on_privacy(paths->items[i]);
    struct error *error = merge(paths, output);
    umask(mask);
    return error;
}
