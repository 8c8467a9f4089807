/* Finds the threads that a pause holds up, in /proc, and logs it for each. */
#include "process/launch/pauses.h"

#include "base/files/file.h"
#include "base/files/procfs.h"
#include "base/memory.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_ANCESTORS = 64,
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
    text_vector names = {0};
    pid_t found = 0;
    char *path = text_format("/proc/%d/task", process);
    error_destroy(folder_list(path, &names));
    for (size_t i = 0; !found && i < names.count; i++) {
        pid_t thread = (pid_t)strtol(names.items[i], NULL, 10);
        found = waits_only_for(process, thread, child) ? thread : 0;
    }
    texts_deinit(&names);
    free(path);
    return found;
}

void pause_log_add(struct pause_log *log, pid_t process, pid_t thread, uint64_t start)
{
    pid_t held[MAX_ANCESTORS];
    size_t count = 0;
    if (start + NOTICED_PAUSE > monotonic_nanoseconds())
        return;
    for (pid_t parent; thread && count < MAX_ANCESTORS && (parent = parent_of(process, thread)); process = parent) {
        held[count++] = thread;
        thread = parent == getpid() ? 0 : thread_waiting_for(parent, process);
    }
    uint64_t end = monotonic_nanoseconds();
    for (size_t i = 0; i < count; i++) {
        log->pauses[log->count % KEPT_PAUSES] = (struct pause){(uint64_t)held[i], start, end};
        __atomic_store_n(&log->count, log->count + 1, __ATOMIC_RELEASE);
    }
}
