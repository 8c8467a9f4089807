/* Finds new threads by their files, and asks the kernel whether each is still there; see the header. */
#include "jobs/record/thread_ends.h"

#include "base/files/file.h"
#include "base/files/procfs.h"
#include "base/memory.h"
#include "base/threads/start.h"
#include "binary/elf/mappings.h"
#include "recording/calls/calls.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

/* The time between two rounds, in nanoseconds. It grows with the recording, so that watching stays cheap. */
enum {
    LEAST_INTERVAL = 2000000,
    INTERVAL_PER_FILE = 100000,
};

/* Zero if the runtime has not written it yet. */
static pid_t id_in_file(const char *path)
{
    uint32_t id = 0;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0)
        return 0;
    ssize_t size = pread(descriptor, &id, sizeof id, offsetof(struct calls_header, thread));
    close(descriptor);
    return size == sizeof id && id <= INT32_MAX ? (pid_t)id : 0;
}

static bool has_mapped(pid_t process, const char *name)
{
    region_vector regions = {0};
    bool is_found = false;
    error_destroy(regions_read(process, &regions));
    vector_for_each (region, &regions)
        is_found |= strcmp(path_base_name(region->path), name) == 0;
    regions_deinit(&regions);
    return is_found;
}

/* A process that no longer has its first thread's file mapped has gone on to another program. */
static void add_thread(struct thread_ends *ends, const char *name)
{
    uint64_t *is_known = map_at(&ends->known, XXH3_64bits(name, strlen(name)) & INT64_MAX);
    if (*is_known)
        return;
    struct watched_thread thread = {text_format("%s/%s", ends->folder, name)};
    thread.id = id_in_file(thread.path);
    if (!thread.id) {
        free(thread.path);
        return;
    }
    if (procfs_status_number(thread.id, "Tgid") == (uint64_t)thread.id) {
        thread.stack_start = procfs_stat_number(thread.id, STAT_STACK_START);
        thread.has_ended = !thread.stack_start || !has_mapped(thread.id, name);
    }
    *is_known = true;
    vector_push(&ends->threads, thread);
}

/* Returns how many files the recording has. */
static size_t find_new_threads(struct thread_ends *ends)
{
    text_vector names = {0};
    error_destroy(folder_list(ends->folder, &names));
    size_t count = names.count;
    vector_for_each (name, &names)
        if (strstr(*name, CALLS_SUFFIX))
            add_thread(ends, *name);
    texts_deinit(&names);
    return count;
}

static bool is_alive(const struct watched_thread *thread)
{
    if (thread->stack_start)
        return procfs_stat_number(thread->id, STAT_STACK_START) == thread->stack_start;
    return kill(thread->id, 0) == 0 || errno == EPERM;
}

static uint64_t real_time(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return (uint64_t)time.tv_sec * NANOSECONDS + (uint64_t)time.tv_nsec;
}

/* The clock is read first, so a thread has surely lived until `last_seen`. */
static void *watch(void *context)
{
    struct thread_ends *ends = context;
    struct timespec deadline;
    do {
        uint64_t interval = LEAST_INTERVAL + INTERVAL_PER_FILE * find_new_threads(ends);
        uint64_t now = real_time();
        vector_for_each (thread, &ends->threads) {
            thread->has_ended = thread->has_ended || !is_alive(thread);
            thread->last_seen = thread->has_ended ? thread->last_seen : now;
        }
        uint64_t next = monotonic_nanoseconds() + interval;
        deadline = (struct timespec){(time_t)(next / NANOSECONDS), (long)(next % NANOSECONDS)};
    } while (sem_clockwait(&ends->must_stop, CLOCK_MONOTONIC, &deadline) != 0);
    return NULL;
}

void thread_ends_start(const char *folder, struct thread_ends *ends)
{
    *ends = (struct thread_ends){folder};
    sem_init(&ends->must_stop, 0, 0);
    ends->is_watching = thread_start_without_signals(&ends->watcher, watch, ends);
}

void thread_ends_finish(struct thread_ends *ends)
{
    sem_post(&ends->must_stop);
    if (ends->is_watching)
        pthread_join(ends->watcher, NULL);
    vector_for_each (thread, &ends->threads) {
        if (thread->last_seen)
            end_last_tail_call(thread->path, thread->last_seen);
        free(thread->path);
    }
    vector_deinit(&ends->threads);
    map_deinit(&ends->known);
    sem_destroy(&ends->must_stop);
}
