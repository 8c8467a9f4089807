/* Makes a finished `calls` recording smaller. A file that is still mapped must not shrink. So this skips any thread
 * that may be alive, which includes all those on other hosts or in other PID namespaces. */
#include "base/files/file.h"
#include "base/files/procfs.h"
#include "base/memory.h"
#include "recording/calls/calls.h"
#include "recording/calls/flight_format.h"
#include "recording/calls/thread_file.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool traced_process_has_ended(const struct process_header *process)
{
    char host[sizeof process->host] = {0};
    gethostname(host, sizeof host - 1);
    return process->pid_space == own_pid_namespace() && strcmp(process->host, host) == 0 &&
           !process_is_alive((pid_t)process->process);
}

/* Truncates a thread's file behind its last word that is not zero. */
static void trim_stream(const char *path)
{
    struct span bytes;
    error_destroy(file_map(path, &bytes));
    size_t size = bytes.size;
    while (size > sizeof(struct calls_header) && !memcmp(bytes.bytes + size - 8, &(uint64_t){0}, 8))
        size -= 8;
    file_unmap(bytes);
    if (size < bytes.size && truncate(path, (off_t)size) != 0)
        return; /* the file is only larger than it need be */
}

static uint64_t size_of_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
}

/* Truncating a file to its own size frees the disk space that the runtime has taken ahead. */
static void free_space_ahead(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && status.st_blocks * S_BLKSIZE > status.st_size + PAGE_BYTES &&
        truncate(path, status.st_size) != 0)
        return; /* the file only takes more space than it needs */
}

struct aged_process {
    uint64_t last_time; /* of its events */
    uint64_t size;      /* of its own files */
    uint64_t calls;     /* in its buffers */
    uint32_t index;
};

/* Reads only the buffer, since the flight file counts the calls in its records. */
static void weigh_thread(const struct calls_recording *recording, const struct traced_thread_file *thread,
                         struct aged_process *aged)
{
    struct traced_thread_file own = *thread;
    struct event_reader reader;
    own.records.count = 0;
    struct error *error = event_reader_open(recording, &own, &reader);
    for (struct call_event event; !error && event_reader_next(&reader, &event);)
        aged->calls += event.kind == EVENT_ENTER;
    aged->last_time = max_u64(aged->last_time, reader.last_time);
    aged->size += size_of_file(thread->path);
    event_reader_close(&reader);
    error_destroy(error);
}

static char *path_of_process(const struct calls_recording *recording, uint32_t index)
{
    return text_format("%s/%016" PRIx64 PROCESS_SUFFIX, recording->folder, recording->processes.items[index].key);
}

static void remove_process(const struct calls_recording *recording, uint32_t index)
{
    for (size_t i = vector_lower_bound(&recording->threads, (uint64_t)index << 32);
         i < recording->threads.count && recording->threads.items[i].order >> 32 == index; i++)
        if (!recording->threads.items[i].has_no_file && unlink(recording->threads.items[i].path) != 0)
            return;
    char *path = path_of_process(recording, index);
    unlink(path);
    free(path);
}

/* The calls of removed processes are counted by a flight file that has no records. */
static void note_removed_calls(const char *folder, uint64_t calls)
{
    struct flight_header header = {file_header_create(FLIGHT_FORMAT, sizeof header), sizeof(uint64_t), .calls = calls};
    error_destroy(recording_add_file(folder, FLIGHT_SUFFIX, (struct span){(const uint8_t *)&header, sizeof header},
                                     recording_is_private(folder)));
}

/* Each process leaves its last buffers behind, since nothing tells the runtime that it ends. The newest one stays. */
static void remove_oldest_processes(const struct calls_recording *recording)
{
    VECTOR(struct aged_process) processes = {0};
    uint64_t size = 0;
    for (uint32_t i = 0; i < recording->processes.count; i++) {
        char *path = path_of_process(recording, i);
        vector_push(&processes, (struct aged_process){.size = size_of_file(path), .index = i});
        free(path);
    }
    bool is_all_in_flight = true; /* not so if this run was appended to one without --max-size */
    vector_for_each (thread, &recording->threads) {
        is_all_in_flight &= thread->header.options.max_size != 0;
        if (is_all_in_flight && !thread->has_no_file && processes.count)
            weigh_thread(recording, thread, &processes.items[thread->order >> 32]);
    }
    vector_for_each (aged, &processes)
        size += aged->size;
    vector_for_each (file, &recording->flight_files)
        size += file->size;
    vector_sort_by_key(&processes);
    uint64_t calls = 0;
    for (size_t i = 0; is_all_in_flight && i + 1 < processes.count && size > recording->options.max_size; i++) {
        const struct aged_process *aged = &processes.items[i];
        if (!traced_process_has_ended(&recording->processes.items[aged->index].header))
            continue;
        remove_process(recording, aged->index);
        size -= aged->size;
        calls += aged->calls;
    }
    if (calls)
        note_removed_calls(recording->folder, calls);
    vector_deinit(&processes);
}

void calls_recording_trim(const char *folder)
{
    struct calls_recording recording;
    struct error *error = calls_recording_read(folder, &recording);
    for (size_t i = 0; !error && i < recording.threads.count; i++) {
        const struct traced_thread_file *thread = &recording.threads.items[i];
        if (thread->has_no_file || !traced_process_has_ended(&process_of_thread(&recording, thread)->header) ||
            process_is_alive((pid_t)thread->header.thread))
            continue;
        if (!thread->header.flushed || thread->header.options.max_size)
            trim_stream(thread->path);
        else
            free_space_ahead(thread->path);
    }
    if (!error && recording.options.max_size)
        remove_oldest_processes(&recording);
    error_destroy(error);
    calls_recording_deinit(&recording);
}
