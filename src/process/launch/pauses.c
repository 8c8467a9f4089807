/* Finds the threads that a pause holds up, in /proc, and logs it for each. */
#include "process/launch/pauses.h"

#include "base/files/file.h"
#include "base/files/procfs.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_HELD = 128,          /* threads for one pause, so that it does not take much of the log */
    NOTICED_PAUSE = 1000000, /* nanoseconds; the runtime would miss a shorter one anyway */
};

struct pause_log *pause_log_create(const char *path)
{
    int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (descriptor < 0)
        return NULL;
    void *log = posix_fallocate(descriptor, 0, sizeof(struct pause_log)) == 0
                    ? mmap(NULL, sizeof(struct pause_log), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)
                    : MAP_FAILED;
    close(descriptor);
    if (log == MAP_FAILED)
        unlink(path);
    return log == MAP_FAILED ? NULL : log;
}

void pause_log_destroy(struct pause_log *log)
{
    if (log)
        munmap(log, sizeof *log);
}

/* Reads the start of /proc/PROCESS/task/THREAD/NAME. The text is empty if that fails. */
static void read_of_thread(pid_t process, pid_t thread, const char *name, char text[static 512])
{
    char *path = text_format("/proc/%d/task/%d/%s", process, thread, name);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = descriptor < 0 ? 0 : read(descriptor, text, 511);
    text[size > 0 ? size : 0] = '\0';
    if (descriptor >= 0)
        close(descriptor);
    free(path);
}

/* Zero if the thread is not one of the process's. */
static pid_t parent_of(pid_t process, pid_t thread)
{
    char text[512];
    read_of_thread(process, thread, "status", text);
    const char *line = strstr(text, "\nPPid:");
    return line ? (pid_t)strtol(line + strlen("\nPPid:"), NULL, 10) : 0;
}

/* The inode of the pipe behind a descriptor; zero if that is no pipe. */
static ino_t pipe_of(pid_t process, uint64_t descriptor)
{
    struct stat status;
    char *path = text_format("/proc/%d/fd/%d", process, (int)descriptor);
    bool is_pipe = stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
    free(path);
    return is_pipe ? status.st_ino : 0;
}

/* Whether this is the thread's only child, and the thread waits for its end or reads its output. */
static bool waits_only_for(pid_t process, pid_t thread, pid_t child)
{
    char text[512];
    char *rest;
    read_of_thread(process, thread, "children", text);
    if (strtol(text, &rest, 10) != child || strtol(rest, NULL, 10))
        return false;
    read_of_thread(process, thread, "syscall", text);
    long call = strtol(text, &rest, 10);
    if (rest > text && call == SYS_read) {
        ino_t pipe = pipe_of(process, strtoull(rest, NULL, 16));
        return pipe && pipe == pipe_of(child, STDOUT_FILENO);
    }
    return call == SYS_wait4 || call == SYS_waitid || call == SYS_rt_sigsuspend;
}

/* Zero if none of the process's threads does. */
static pid_t thread_waiting_for(pid_t process, pid_t child)
{
    index_vector threads = {0};
    procfs_list_threads(process, &threads);
    pid_t found = 0;
    for (size_t i = 0; !found && i < threads.count; i++)
        found = waits_only_for(process, (pid_t)threads.items[i], child) ? (pid_t)threads.items[i] : 0;
    vector_deinit(&threads);
    return found;
}

/* Whether the thread waits on a futex with no timeout, as for a lock. Gives the value that the futex has meanwhile. */
static bool waits_on_futex(pid_t process, pid_t thread, uint32_t *value)
{
    char text[512];
    uint64_t words[5]; /* the call's number, and its arguments: an address, the operation, the value and the timeout */
    read_of_thread(process, thread, "syscall", text);
    char *rest = text;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = strtoull(rest, &rest, 0);
    uint32_t operation = (uint32_t)words[2] & (uint32_t)FUTEX_CMD_MASK;
    *value = (uint32_t)words[3];
    return words[0] == SYS_futex && (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) && !words[4];
}

/* Adds a paused thread to `held`, with the threads of its process that it holds up. Those are all others if they all
 * wait on futexes, since none can then wake another. Otherwise they are those that join it, which wait on its ID. */
static void add_held_threads(pid_t process, pid_t paused, index_vector *held)
{
    index_vector threads = {0};
    procfs_list_threads(process, &threads);
    index_vector in_other_waits = {0};
    size_t count_before = held->count;
    vector_for_each (thread, &threads) {
        uint32_t value = 0;
        bool is_paused = *thread == (uint32_t)paused;
        if (is_paused || waits_on_futex(process, (pid_t)*thread, &value))
            vector_push(is_paused || value == (uint32_t)paused ? held : &in_other_waits, *thread);
    }
    if (held->count - count_before + in_other_waits.count == threads.count)
        vector_for_each (thread, &in_other_waits)
            vector_push(held, *thread);
    vector_deinit(&in_other_waits);
    vector_deinit(&threads);
}

void pause_log_add(struct pause_log *log, pid_t process, pid_t thread, uint64_t start)
{
    if (start + NOTICED_PAUSE > monotonic_nanoseconds())
        return;
    index_vector held = {0};
    for (pid_t parent; thread && held.count < MAX_HELD && (parent = parent_of(process, thread)); process = parent) {
        add_held_threads(process, thread, &held);
        thread = parent == getpid() ? 0 : thread_waiting_for(parent, process);
    }
    uint64_t end = monotonic_nanoseconds();
    for (size_t i = 0; i < min_u64(held.count, MAX_HELD); i++) {
        log->pauses[log->count % KEPT_PAUSES] = (struct pause){held.items[i], start, end};
        __atomic_store_n(&log->count, log->count + 1, __ATOMIC_RELEASE);
    }
    vector_deinit(&held);
}
