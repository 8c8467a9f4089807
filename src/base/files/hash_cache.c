/* The cache is a sparse file of fixed size. A file's status chooses a bucket, which has room for a few entries. Each
 * entry checks itself, since it holds the hash's stamp. So readers and writers need no lock. */
#include "base/files/hash_cache.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    BUCKETS = 256,
    ENTRIES_IN_BUCKET = 8,
};

struct entry {
    uint64_t stamp;
    struct sha256 hash;
};

/* A change time without nanoseconds may be that of a read-only image, in which all times are fixed. Only there does
 * the device count, since its number differs from one boot or container to the next. */
static uint64_t hash_of_status(const struct stat *status)
{
    const int64_t parts[] = {
        (int64_t)status->st_ino,
        status->st_size,
        status->st_ctim.tv_sec,
        status->st_ctim.tv_nsec,
        status->st_mtim.tv_sec,
        status->st_mtim.tv_nsec,
        status->st_ctim.tv_nsec ? 0 : (int64_t)status->st_dev,
    };
    return XXH3_64bits(parts, sizeof parts);
}

/* File times come from the kernel's coarse clock, and some file systems keep only even seconds. */
static bool is_settled(const struct stat *status)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    if (!status->st_ctim.tv_nsec)
        return now.tv_sec < status->st_ctim.tv_sec || now.tv_sec - 2 >= status->st_ctim.tv_sec;
    return now.tv_sec != status->st_ctim.tv_sec || now.tv_nsec > status->st_ctim.tv_nsec;
}

uint64_t hash_stamp(const struct stat *status, const struct sha256 *hash)
{
    return is_settled(status) ? XXH3_64bits_withSeed(hash->bytes, SHA256_SIZE, hash_of_status(status)) | 1 : 0;
}

/* Opens the table in a folder, and takes over `folder`. Whoever can write the table can make a stale file pass for
 * current, so only this user's private file will do. */
static int open_table_in(char *folder, bool is_shared, int flags)
{
    struct stat status;
    char *path = text_format("%s/graft-hashes-1-%u", folder, geteuid());
    bool is_usable = folder[0] == '/' && (is_shared || (stat(folder, &status) == 0 && status.st_uid == geteuid()));
    int table = is_usable ? open(path, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600) : -1;
    free(path);
    free(folder);
    if (table < 0 || (fstat(table, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
                      status.st_nlink == 1 && !(status.st_mode & (S_IWGRP | S_IWOTH))))
        return table;
    close(table);
    return -1;
}

/* A service often has no home, and a container often only a temporary folder that can be written. */
static int open_table(int flags)
{
    static const struct {
        const char *variable;
        const char *suffix;
        bool is_shared;
    } places[] = {
        {"XDG_CACHE_HOME", "", false},  {"HOME", "/.cache", false}, {"CACHE_DIRECTORY", "", false},
        {"XDG_RUNTIME_DIR", "", false}, {NULL, "/var/tmp", true},   {NULL, "/tmp", true},
        {"TMPDIR", "", true},           {NULL, "/dev/shm", true},
    };
    int table = -1;
    for (size_t i = 0; i < COUNT_OF(places) && table < 0; i++) {
        const char *start = places[i].variable ? getenv(places[i].variable) : "";
        if (start)
            table = open_table_in(text_format("%s%s", start, places[i].suffix), places[i].is_shared, flags);
    }
    return table;
}

static bool hash_through_table(int table, int descriptor, const struct stat *status, struct sha256 *hash)
{
    struct entry bucket[ENTRIES_IN_BUCKET] = {0};
    off_t start = (off_t)(hash_of_status(status) % BUCKETS * sizeof bucket);
    (void)!pread(table, bucket, sizeof bucket, start);
    size_t victim = monotonic_nanoseconds() / 1000 % ENTRIES_IN_BUCKET;
    for (size_t i = 0; i < ENTRIES_IN_BUCKET; i++) {
        if (!bucket[i].stamp) {
            victim = i;
        } else if (bucket[i].stamp == hash_stamp(status, &bucket[i].hash)) {
            *hash = bucket[i].hash;
            return true;
        }
    }
    if (!sha256_of_file(descriptor, hash))
        return false;
    const struct entry entry = {hash_stamp(status, hash), *hash};
    (void)!pwrite(table, &entry, sizeof entry, start + (off_t)(victim * sizeof entry));
    return true;
}

bool sha256_of_file_cached(int descriptor, struct sha256 *hash)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    if (!S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
        return false;
    }
    if (!is_settled(&status))
        return sha256_of_file(descriptor, hash);
    int table = open_table(O_RDWR | O_CREAT);
    if (table < 0)
        table = open_table(O_RDONLY);
    if (table < 0)
        return sha256_of_file(descriptor, hash);
    bool is_hashed = hash_through_table(table, descriptor, &status, hash);
    close(table);
    return is_hashed;
}

bool sha256_of_path_cached(const char *path, struct sha256 *hash)
{
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool is_hashed = sha256_of_file_cached(descriptor, hash);
    close(descriptor);
    return is_hashed;
}
