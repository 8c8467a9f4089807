/* Finds the users of a scratch folder through /proc, and removes it after the last; see the header. */
#include "base/files/cleaner.h"

#include "base/files/file.h"
#include "base/files/mirror.h"
#include "base/files/procfs.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXEC_POLLS = 500,
    EXEC_POLL_MICROSECONDS = 1000,
    POLL_MICROSECONDS = 100000,
};

/* The files of /proc/PID that name a scratch folder if the process uses it. The environment alone is not enough, since
 * a server may have overwritten it. */
static const char *const all_signs[] = {"environ", "maps", "mountinfo", NULL};
static const char *const environment_only[] = {"environ", NULL};

static bool process_file_holds(pid_t process, const char *name, const char *text)
{
    char *path = text_format("/proc/%d/%s", process, name);
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return false;
    char *part = NULL;
    bool holds = false;
    for (size_t capacity = 0; !holds && getdelim(&part, &capacity, '\0', file) > 0;)
        holds = strstr(part, text);
    free(part);
    fclose(file);
    return holds;
}

/* Whether the process is in the middle of an exec, when it has new memory with no environment in it yet. /proc gives
 * zero as the start of its code until the exec is done. For another user's process, that field always reads as one. */
static bool is_in_exec(pid_t process)
{
    return procfs_stat_number(process, STAT_MEMORY_SIZE) && !procfs_stat_number(process, STAT_CODE_START);
}

/* Whether any of the /proc files in `signs` holds `name`. It looks twice, since an exec may begin during the first look
 * and empty the files that are being read. */
static bool process_uses(pid_t process, const char *const *signs, const char *name)
{
    for (uint32_t look = 0; look < 2; look++) {
        for (uint32_t i = 0; i < EXEC_POLLS && is_in_exec(process); i++)
            usleep(EXEC_POLL_MICROSECONDS);
        for (const char *const *sign = signs; *sign; sign++)
            if (process_file_holds(process, *sign, name))
                return true;
    }
    return false;
}

/* Returns a process that uses the folder and started no earlier than `earliest_start`, or zero. /proc is listed as the
 * search goes, so that the child of a process that has just ended is found too. */
static pid_t find_user(const char *path, const char *const *signs, uint64_t earliest_start)
{
    DIR *processes = opendir("/proc");
    pid_t user = 0;
    for (const struct dirent *entry; processes && !user && (entry = readdir(processes));) {
        pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (process > 0 && process != getpid() && procfs_stat_number(process, STAT_START_TIME) >= earliest_start &&
            process_uses(process, signs, path_base_name(path)))
            user = process;
    }
    if (processes)
        closedir(processes);
    return user;
}

bool folder_has_users(const char *path)
{
    return find_user(path, all_signs, procfs_stat_number(getpid(), STAT_START_TIME));
}

bool folder_is_in_environments(const char *path)
{
    return find_user(path, environment_only, 0);
}

void clean_folder(const char *path)
{
    text_vector names = {0};
    text_vector warnings = {0};
    bool is_empty = true;
    error_destroy(folder_list(path, &names));
    vector_for_each (name, &names) {
        char *folder = text_format("%s/%s", path, *name);
        is_empty &= mirror_carry_back(folder, &warnings);
        free(folder);
    }
    char *kept = text_format("%s-kept", path);
    if (is_empty)
        path_remove(path);
    else if (rename(path, kept) == 0)
        vector_push(&warnings,
                    text_format("%s: holds the files that could not be moved; take them, and remove it", kept));
    vector_for_each (warning, &warnings)
        fprintf(stderr, "graft: warning: %s\n", *warning);
    free(kept);
    texts_deinit(&warnings);
    texts_deinit(&names);
}

/* This makes the raw system call, because glibc's fork takes locks that code interrupted by a signal may hold. */
void cleaner_start(const char *path)
{
    static char name[] = CLEANER_NAME;
    pid_t child = (pid_t)syscall(SYS_fork);
    if (child == 0) {
        execv("/proc/self/exe", (char *const[]){name, (char *)path, NULL});
        _exit(EXIT_FAILURE);
    }
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        ;
}

/* Turns this process into a daemon, with no descriptor but `lock`. It must not keep open a pipe whose end someone waits
 * for, or a folder that someone would unmount. */
static bool go_to_background(int lock)
{
    if (daemon(false, false) != 0)
        return false;
    text_vector names = {0};
    error_destroy(folder_list("/proc/self/fd", &names));
    vector_for_each (name, &names) {
        int descriptor = (int)strtol(*name, NULL, 10);
        if (descriptor > STDERR_FILENO && descriptor != lock)
            close(descriptor);
    }
    texts_deinit(&names);
    sigset_t none;
    sigemptyset(&none);
    return sigprocmask(SIG_SETMASK, &none, NULL) == 0;
}

void cleaner_run(const char *path, int lock)
{
    pid_t user = find_user(path, all_signs, 0);
    if (user && !go_to_background(lock))
        return;
    for (; user; user = find_user(path, all_signs, 0))
        for (uint64_t identity = process_identity(user); identity && process_identity(user) == identity;)
            usleep(POLL_MICROSECONDS);
    clean_folder(path);
}
