/* Maps files, and notices when one changes; see the header. */
#include "base/files/mapped_file.h"

#include "base/files/scratch.h"
#include "base/files/version.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define HAS_CHANGED ": changed while Graft was reading it; run again when nothing writes to it"

enum {
    MAX_COPIED_SIZE = 256 << 20
};

/* Which function opened a file, and so what counts as a change to it. */
enum reading {
    READ_GROWING,  /* file_map */
    READ_FINISHED, /* file_map_finished */
    READ_SNAPSHOT, /* file_snapshot */
};

/* A watched file. Entries are reused but never freed, so that a signal handler can walk the list without a lock. */
struct mapped_entry {
    struct mapped_entry *next;
    char *path; /* NULL in a free entry */
    struct span contents;
    enum reading reading;
    struct stat status; /* when the contents were last known to be right */
    int descriptor;     /* of a snapshot, or else -1 */
    bool has_faulted;   /* a read beyond the file's end has raised SIGBUS */
};

static const int crash_signals[] = {SIGBUS, SIGSEGV, SIGABRT};

static struct {
    bool is_on;
    bool tolerates_changes;
    int failure_status;
    pid_t process;
    struct mapped_entry *entries;
    char *first_changed; /* the first file that was found changed when it was unmapped */
    pthread_mutex_t lock;
    struct sigaction usual_actions[COUNT_OF(crash_signals)];
} watch = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool is_same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/* Whether stat shows a change. A deleted file has not changed, since its mapping can still be read. For a snapshot the
 * inode's change time counts too, as that cannot be set back. Safe in a signal handler. */
static bool seems_changed(const struct mapped_entry *entry)
{
    const struct stat *before = &entry->status;
    struct stat now;
    if (entry->has_faulted || stat(entry->path, &now) != 0)
        return entry->has_faulted;
    if (entry->reading == READ_GROWING)
        return now.st_dev == before->st_dev && now.st_ino == before->st_ino && now.st_size < before->st_size;
    return file_version_of_status(&now) != file_version_of_status(before) ||
           (entry->reading == READ_SNAPSHOT && !is_same_time(now.st_ctim, before->st_ctim));
}

static bool is_copy(enum reading reading, size_t size)
{
    return reading == READ_SNAPSHOT && size <= MAX_COPIED_SIZE;
}

/* Compares the file with the copy in memory. If they are equal, the file's new status becomes the known one. */
static bool file_still_holds_copy(struct mapped_entry *entry)
{
    int descriptor = open(entry->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat now;
    bool is_equal = descriptor >= 0 && fstat(descriptor, &now) == 0 && now.st_size == entry->status.st_size;
    uint8_t part[1 << 16];
    for (size_t done = 0; is_equal && done < entry->contents.size; done += sizeof part) {
        size_t size = min_u64(sizeof part, entry->contents.size - done);
        is_equal =
            read(descriptor, part, size) == (ssize_t)size && memcmp(part, entry->contents.bytes + done, size) == 0;
    }
    if (descriptor >= 0)
        close(descriptor);
    if (is_equal)
        entry->status = now;
    return is_equal;
}

static bool has_changed(struct mapped_entry *entry)
{
    return seems_changed(entry) && !(is_copy(entry->reading, entry->contents.size) && file_still_holds_copy(entry));
}

static struct mapped_entry *entry_at(const void *address)
{
    for (struct mapped_entry *entry = watch.entries; entry; entry = entry->next)
        if (entry->path && in_range((uintptr_t)address, (uintptr_t)entry->contents.bytes, entry->contents.size))
            return entry;
    return NULL;
}

static void remember(struct mapped_entry mapped, const char *path)
{
    pthread_mutex_lock(&watch.lock);
    struct mapped_entry *entry = watch.entries;
    while (entry && entry->path)
        entry = entry->next;
    if (!entry) {
        entry = allocate(1, sizeof *entry);
        entry->next = watch.entries;
        watch.entries = entry;
    }
    mapped.next = entry->next;
    *entry = mapped;
    entry->path = text_copy(path);
    pthread_mutex_unlock(&watch.lock);
}

static void forget(struct span contents)
{
    pthread_mutex_lock(&watch.lock);
    struct mapped_entry *entry = entry_at(contents.bytes);
    if (entry) {
        char *path = entry->path;
        if (!watch.tolerates_changes && !watch.first_changed && has_changed(entry))
            watch.first_changed = text_copy(path);
        if (entry->descriptor >= 0)
            close(entry->descriptor);
        entry->path = NULL;
        free(path);
    }
    pthread_mutex_unlock(&watch.lock);
}

static struct error *read_copy(int descriptor, const char *path, const struct stat *before, uint8_t *bytes)
{
    size_t size = (size_t)before->st_size;
    size_t done = 0;
    ssize_t count = 0;
    while (done < size && (count = read(descriptor, bytes + done, size - done)) > 0)
        done += (size_t)count;
    struct stat after;
    if (count < 0 || fstat(descriptor, &after) != 0)
        return error_from_errno("%s", path);
    if (file_version_of_status(&after) != file_version_of_status(before) || done < size)
        return error_create("%s" HAS_CHANGED, path);
    return NULL;
}

static struct error *map_descriptor(int descriptor, const char *path, struct mapped_entry *mapped)
{
    const struct stat *status = &mapped->status;
    if (fstat(descriptor, &mapped->status) != 0)
        return error_from_errno("%s", path);
    if (!S_ISREG(status->st_mode))
        return error_create("%s: is %s", path, S_ISDIR(status->st_mode) ? "a folder, not a file" : "no regular file");
    size_t size = (size_t)status->st_size;
    if (size == 0)
        return NULL;
    bool copies = is_copy(mapped->reading, size);
    void *bytes = copies ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0)
                         : mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED)
        return error_from_errno("%s", path);
    struct error *error = copies ? read_copy(descriptor, path, status, bytes) : NULL;
    if (error)
        munmap(bytes, size);
    else
        mapped->contents = (struct span){.bytes = bytes, .size = size};
    return error;
}

static struct error *map_file(const char *path, enum reading reading, struct span *contents)
{
    *contents = (struct span){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return error_from_errno("%s", path);
    struct mapped_entry mapped = {.reading = reading};
    struct error *error = map_descriptor(descriptor, path, &mapped);
    bool is_watched = watch.is_on && mapped.contents.size;
    mapped.descriptor = is_watched && reading == READ_SNAPSHOT ? descriptor : -1;
    if (mapped.descriptor < 0)
        close(descriptor);
    if (is_watched)
        remember(mapped, path);
    *contents = mapped.contents;
    return error;
}

struct error *file_map(const char *path, struct span *contents)
{
    return map_file(path, READ_GROWING, contents);
}

struct error *file_map_finished(const char *path, struct span *contents)
{
    return map_file(path, READ_FINISHED, contents);
}

struct error *file_snapshot(const char *path, struct span *contents)
{
    return map_file(path, READ_SNAPSHOT, contents);
}

void file_unmap(struct span contents)
{
    if (!contents.size)
        return;
    if (watch.is_on)
        forget(contents);
    munmap((void *)contents.bytes, contents.size);
}

void file_release(struct span contents, size_t size)
{
    madvise((void *)contents.bytes, size / PAGE_BYTES * PAGE_BYTES, MADV_DONTNEED);
}

int file_snapshot_descriptor(struct span contents)
{
    pthread_mutex_lock(&watch.lock);
    const struct mapped_entry *entry = entry_at(contents.bytes);
    int descriptor = entry ? entry->descriptor : -1;
    pthread_mutex_unlock(&watch.lock);
    return descriptor;
}

struct error *file_check_unchanged(struct span contents)
{
    pthread_mutex_lock(&watch.lock);
    struct mapped_entry *entry = entry_at(contents.bytes);
    struct error *error = entry && has_changed(entry) ? error_create("%s" HAS_CHANGED, entry->path) : NULL;
    pthread_mutex_unlock(&watch.lock);
    return error;
}

struct error *mapped_files_check(void)
{
    if (watch.tolerates_changes)
        return NULL;
    pthread_mutex_lock(&watch.lock);
    const char *path = watch.first_changed;
    for (struct mapped_entry *entry = watch.entries; entry && !path; entry = entry->next)
        path = entry->path && has_changed(entry) ? entry->path : NULL;
    struct error *error = path ? error_create("%s" HAS_CHANGED, path) : NULL;
    pthread_mutex_unlock(&watch.lock);
    return error;
}

/* Reports the changed file and ends the process. Several threads may fault at once, and only the first reports. */
__attribute__((noreturn)) static void die_of_change(const char *path)
{
    static atomic_flag is_dying = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_dying))
        pause();
    const char *const texts[] = {isatty(STDERR_FILENO) ? "\ngraft: " : "graft: ", path, HAS_CHANGED "\n"};
    struct iovec parts[COUNT_OF(texts)];
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        parts[i] = (struct iovec){(char *)texts[i], strlen(texts[i])};
    (void)!writev(STDERR_FILENO, parts, COUNT_OF(parts));
    scratch_remove_all();
    _exit(watch.failure_status);
}

static bool fill_with_zeros(struct span contents)
{
    return mmap((void *)contents.bytes, contents.size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
           MAP_FAILED;
}

/* The handler of crash signals. Mapped bytes that change after they were validated can cause any crash, so a changed
 * file is reported as the cause; a file that was copied into memory never is. libelf maps files by itself, so a fault
 * beyond a file's end need not lie in any entry. Any other crash goes to the previous handler. */
static void explain_crash(int number, siginfo_t *details, void *context)
{
    (void)context;
    bool is_beyond_end = number == SIGBUS && details->si_code == BUS_ADRERR;
    struct mapped_entry *faulted = is_beyond_end ? entry_at(details->si_addr) : NULL;
    if (faulted) {
        faulted->has_faulted = true;
        if (watch.tolerates_changes && fill_with_zeros(faulted->contents))
            return;
    }
    for (const struct mapped_entry *entry = watch.entries; entry && getpid() == watch.process; entry = entry->next)
        if (entry->path && !is_copy(entry->reading, entry->contents.size) && seems_changed(entry))
            die_of_change(entry->path);
    if (is_beyond_end)
        die_of_change("a mapped file");
    for (size_t i = 0; i < COUNT_OF(crash_signals); i++)
        sigaction(crash_signals[i], &watch.usual_actions[i], NULL);
    if (details->si_code <= 0)
        raise(number); /* it was sent by a process; a real fault recurs when the handler returns */
}

void mapped_files_watch(int failure_status)
{
    const struct sigaction action = {.sa_sigaction = explain_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    watch.is_on = true;
    watch.failure_status = failure_status;
    watch.process = getpid();
    for (size_t i = 0; i < COUNT_OF(crash_signals); i++)
        if (sigaction(crash_signals[i], NULL, &watch.usual_actions[i]) == 0 &&
            watch.usual_actions[i].sa_handler != SIG_IGN) /* commands must inherit an ignored signal */
            sigaction(crash_signals[i], &action, NULL);
}

void mapped_files_tolerate_changes(void)
{
    watch.tolerates_changes = true;
}
