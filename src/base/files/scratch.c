/* Creates scratch files and folders, holds a lock on each, and lists them in a fixed table that signal handlers can
 * read. */
#include "base/files/scratch.h"

#include "base/files/cleaner.h"
#include "base/files/file.h"
#include "base/files/procfs.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    RANDOM_DIGITS = 12,
    MAX_PARENT_LENGTH = 200, /* glibc ignores an entry of LD_AUDIT that reaches 255 bytes */
};

/* Where scratch folders go if $TMPDIR is unfit. */
static const char *const spare_parents[] = {"/tmp", "/var/tmp", "/dev/shm"};

/* The scratch paths that exist now. There are never many: a work folder, a folder being merged, a file being
 * written. */
static struct pending {
    const char *_Atomic path;
    int lock;
    bool is_for_commands; /* lent to a command, so it may be removed only as base/files/cleaner.h says */
} pending[16];

/* The process that must clean up. Its forked children must not. */
static pid_t owner;

static void hand_to_cleaner(struct pending *entry)
{
    flock(entry->lock, LOCK_UN);
    cleaner_start(entry->path);
}

void scratch_remove_all(void)
{
    for (size_t i = 0; i < COUNT_OF(pending) && getpid() == owner; i++) {
        if (pending[i].path && pending[i].is_for_commands)
            hand_to_cleaner(&pending[i]);
        else if (pending[i].path)
            path_remove(pending[i].path);
    }
}

static void clean_up_and_die(int number)
{
    scratch_remove_all();
    raise(number); /* delivered on return, with the default action */
}

void scratch_clean_up_at_end(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    const struct sigaction action = {.sa_handler = clean_up_and_die, .sa_flags = (int)SA_RESETHAND};
    owner = getpid();
    atexit(scratch_remove_all);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction inherited;
        if (sigaction(numbers[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
}

/* Atomically changes the entry whose path is `old` to `new`, where NULL marks a free entry. Returns it, or NULL. */
static struct pending *replace_pending(const char *old, const char *new)
{
    for (size_t i = 0; i < COUNT_OF(pending); i++) {
        const char *expected = old;
        if (atomic_compare_exchange_strong(&pending[i].path, &expected, new))
            return &pending[i];
    }
    return NULL;
}

/* The prefix of this host's scratch names. It holds a hash of the host's name, so that a sweep leaves other hosts'
 * files alone: a lock on a shared file system may not reach them. */
static char *start_of_names(void)
{
    struct utsname system = {0};
    uname(&system);
    return text_format("graft-%08" PRIx32 "-", (uint32_t)XXH3_64bits(system.nodename, strlen(system.nodename)));
}

static char *new_path(const char *folder, bool is_hidden)
{
    uint64_t bits = monotonic_nanoseconds();
    (void)!getrandom(&bits, sizeof bits, GRND_NONBLOCK);
    char *start = start_of_names();
    char *path = text_format("%s/%s%s%0*" PRIx64, folder, is_hidden ? "." : "", start, RANDOM_DIGITS,
                             bits % (UINT64_C(1) << 4 * RANDOM_DIGITS));
    free(start);
    return path;
}

static int open_new(const char *path, bool is_folder)
{
    if (!is_folder)
        return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (mkdir(path, 0700) != 0)
        return -1;
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0 && errno == ENOENT)
        errno = EEXIST; /* a sweep took it, so another name is needed */
    return descriptor;
}

/* Creates and locks a file or folder with a new name, and returns its descriptor or -1. The name is listed before the
 * file exists, so that a signal cannot leave the file behind. Another Graft's sweep may remove the file before it is
 * locked, and then this starts again. */
static int create_locked(const char *folder, bool is_folder, char **path)
{
    for (;;) {
        *path = new_path(folder, !is_folder);
        struct pending *entry = replace_pending(NULL, *path);
        int lock = entry ? open_new(*path, is_folder) : -1;
        int cause = entry ? errno : EMFILE;
        while (lock >= 0 && flock(lock, LOCK_EX) != 0 && errno == EINTR)
            ;
        if (lock >= 0 && access(*path, F_OK) == 0)
            return entry->lock = lock;
        replace_pending(*path, NULL);
        free(*path);
        *path = NULL;
        errno = cause;
        if (lock >= 0)
            close(lock);
        else if (cause != EEXIST)
            return -1;
    }
}

int scratch_create_file(const char *folder, char **path)
{
    int lock = create_locked(folder, false, path);
    return lock < 0 ? -1 : fcntl(lock, F_DUPFD_CLOEXEC, 0);
}

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : spare_parents[0];
}

/* Whether a library in this folder can be named in LD_AUDIT and mapped. The loader splits that list at colons, and
 * expands what follows a dollar sign. */
static bool can_load_from(const char *folder)
{
    struct statvfs file_system;
    return !strpbrk(folder, ":$") && strlen(folder) <= MAX_PARENT_LENGTH &&
           (statvfs(folder, &file_system) != 0 || !(file_system.f_flag & ST_NOEXEC));
}

static struct error *choose_parent(char **parent)
{
    *parent = realpath(temporary_folder(), NULL);
    if (!*parent)
        return error_from_errno("%s: cannot make a folder there, as TMPDIR asks", temporary_folder());
    for (size_t i = 0; i < COUNT_OF(spare_parents) && !can_load_from(*parent); i++) {
        if (access(spare_parents[i], W_OK | X_OK) == 0) {
            free(*parent);
            *parent = text_copy(spare_parents[i]);
        }
    }
    if (can_load_from(*parent))
        return NULL;
    return error_create("%s: programs cannot be loaded from there; set TMPDIR to a short path with no `:` or `$`, on "
                        "a file system that allows programs",
                        temporary_folder());
}

struct error *scratch_create_folder(const char *parent, char **path)
{
    *path = NULL;
    char *absolute = parent ? path_absolute(parent) : NULL;
    struct error *error = parent ? NULL : choose_parent(&absolute);
    if (parent)
        scratch_sweep(absolute);
    if (!error && create_locked(absolute, true, path) < 0)
        error = error_from_errno("%s: cannot make a folder there", absolute);
    free(absolute);
    return error;
}

static struct pending *find_pending(const char *path)
{
    return path ? replace_pending(path, path) : NULL;
}

void scratch_lend(const char *path)
{
    struct pending *entry = find_pending(path);
    if (entry)
        entry->is_for_commands = true;
}

void scratch_remove(const char *path)
{
    struct pending *entry = find_pending(path);
    if (!entry)
        return;
    if (!entry->is_for_commands)
        path_remove(path);
    else if (folder_has_users(path))
        hand_to_cleaner(entry);
    else
        clean_folder(path);
    close(entry->lock);
    entry->is_for_commands = false;
    entry->path = NULL;
}

static bool is_scratch_name(const char *name, const char *start)
{
    name += name[0] == '.';
    if (strncmp(name, start, strlen(start)) != 0)
        return false;
    const char *digits = name + strlen(start);
    return strspn(digits, "0123456789abcdef") == RANDOM_DIGITS && !digits[RANDOM_DIGITS];
}

/* Returns the descriptor that holds the lock, or -1 if the path is another user's or someone holds it. */
static int lock_own(const char *path)
{
    int lock = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (lock < 0 || (fstat(lock, &status) == 0 && status.st_uid == geteuid() && flock(lock, LOCK_EX | LOCK_NB) == 0))
        return lock;
    close(lock);
    return -1;
}

/* Removes a scratch path whose maker is gone. The command of a killed Graft may still use it, and then the cleaner
 * takes over. */
static void remove_if_abandoned(const char *path)
{
    int lock = lock_own(path);
    if (lock < 0)
        return;
    bool is_in_use = path_base_name(path)[0] != '.' && folder_is_in_environments(path);
    if (!is_in_use)
        clean_folder(path);
    close(lock);
    if (is_in_use)
        cleaner_start(path);
}

void scratch_remove_when_unused(const char *path)
{
    char *start = start_of_names();
    int lock = is_scratch_name(path_base_name(path), start) ? lock_own(path) : -1;
    free(start);
    if (lock >= 0) {
        cleaner_run(path, lock);
        close(lock);
    }
}

static void sweep_folder(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    char *start = start_of_names();
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char *found = is_scratch_name(entry->d_name, start) ? text_format("%s/%s", path, entry->d_name) : NULL;
        if (found)
            remove_if_abandoned(found);
        free(found);
    }
    free(start);
    closedir(folder);
}

void scratch_sweep(const char *folder)
{
    if (folder) {
        sweep_folder(folder);
        return;
    }
    char *parent = NULL;
    struct error *error = choose_parent(&parent);
    if (!error)
        sweep_folder(parent);
    error_destroy(error);
    free(parent);
}
