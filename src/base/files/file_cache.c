/* Each entry is one file, named by its key. It is renamed into place when it is whole, and checks itself, so no lock
 * is needed. Its modification time says when it was last used. docs/formats.md has the layout. */
#include "base/files/file_cache.h"

#include "base/files/file.h"
#include "base/files/scratch.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <xxhash.h>

#define ENTRY_MAGIC "GRAFTCA1" /* the digit is the format's version */

enum {
    DEFAULT_BOUND_MIB = 1024,
    SPARE_SPACE = 256 << 20, /* what an entry must leave free on the disk, which a recording may need */
};

struct entry_header {
    char magic[8];
    struct sha256 key; /* so that renaming an entry does not make it pass for another */
    uint64_t checksum; /* of the contents, which follow */
};

static uint64_t read_bound(void)
{
    const char *text = getenv(CACHE_SIZE_VARIABLE);
    if (!text || !*text)
        return (uint64_t)DEFAULT_BOUND_MIB << 20;
    uint64_t size = text[strspn(text, "0123456789")] ? 0 : strtoull(text, NULL, 10);
    return size > UINT64_MAX >> 20 ? UINT64_MAX : size << 20;
}

/* The XDG specification says to ignore a relative path. */
static char *find_folder(void)
{
    const char *cache_home = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (cache_home && cache_home[0] == '/')
        return text_format("%s/graft", cache_home);
    return home && home[0] == '/' ? text_format("%s/.cache/graft", home) : NULL;
}

/* Makes a folder and its missing parents. It makes none in another user's folder, as under sudo with a kept HOME, since
 * that user could then neither use nor remove it. */
static void make_folders(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 || errno != ENOENT)
        return;
    char *parent = path_folder(path);
    if (strlen(parent) < strlen(path))
        make_folders(parent);
    if (stat(parent, &status) == 0 && (status.st_uid == geteuid() || status.st_uid == 0))
        mkdir(path, 0700);
    free(parent);
}

static bool is_ours_alone(const struct stat *status)
{
    return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

bool file_cache_open(struct file_cache *cache)
{
    struct stat status;
    *cache = (struct file_cache){find_folder(), read_bound()};
    if (!cache->folder || !cache->bound)
        return false;
    make_folders(cache->folder);
    return stat(cache->folder, &status) == 0 && S_ISDIR(status.st_mode) && is_ours_alone(&status);
}

void file_cache_close(struct file_cache *cache)
{
    free(cache->folder);
}

static char *entry_path(const struct file_cache *cache, const struct sha256 *key)
{
    return text_format("%s/%s", cache->folder, sha256_format(key).digits);
}

static struct entry_header header_for(const struct sha256 *key, struct span contents)
{
    struct entry_header header = {.key = *key, .checksum = XXH3_64bits(contents.bytes, contents.size)};
    memcpy(header.magic, ENTRY_MAGIC, sizeof header.magic);
    return header;
}

static bool read_entry(const struct file_cache *cache, FILE *stream, const struct sha256 *key, byte_buffer *contents)
{
    struct stat status;
    struct entry_header header;
    if (fstat(fileno(stream), &status) != 0 || !S_ISREG(status.st_mode) || !is_ours_alone(&status) ||
        (uint64_t)status.st_size < sizeof header || (uint64_t)status.st_size > cache->bound ||
        fread(&header, sizeof header, 1, stream) != 1)
        return false;
    size_t size = (size_t)status.st_size - sizeof header;
    vector_reserve(contents, size);
    contents->count = fread(contents->items, 1, size, stream);
    struct entry_header expected = header_for(key, buffer_span(contents, 0));
    return memcmp(&header, &expected, sizeof header) == 0;
}

bool file_cache_find(const struct file_cache *cache, const struct sha256 *key, byte_buffer *contents)
{
    char *path = entry_path(cache, key);
    int descriptor = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    free(path);
    if (descriptor < 0)
        return false;
    FILE *stream = fdopen(descriptor, "r");
    bool is_sound = stream && read_entry(cache, stream, key, contents);
    if (is_sound)
        futimens(descriptor, NULL);
    else
        vector_deinit(contents);
    if (stream)
        fclose(stream);
    else
        close(descriptor);
    return is_sound;
}

struct listed_entry {
    uint64_t last_use; /* in nanoseconds */
    uint64_t size;
    char *path;
};

/* Removes the least recently used entries, until the others take at most `room` bytes. */
static void shrink_to(const struct file_cache *cache, uint64_t room)
{
    text_vector names = {0};
    VECTOR(struct listed_entry) entries = {0};
    uint64_t total = 0;
    error_destroy(folder_list(cache->folder, &names));
    vector_for_each (name, &names) {
        struct sha256 key;
        struct stat status;
        char *path = sha256_parse(*name, &key) ? entry_path(cache, &key) : NULL;
        if (path && lstat(path, &status) == 0) {
            uint64_t last_use = (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
            vector_push(&entries, (struct listed_entry){last_use, (uint64_t)status.st_size, path});
            total += (uint64_t)status.st_size;
        } else {
            free(path);
        }
    }
    vector_sort_by_key(&entries);
    vector_for_each (entry, &entries) {
        if (total > room && (unlink(entry->path) == 0 || errno == ENOENT))
            total -= entry->size;
        free(entry->path);
    }
    vector_deinit(&entries);
    texts_deinit(&names);
}

static bool disk_has_room(const struct file_cache *cache, uint64_t size)
{
    struct statvfs disk;
    return statvfs(cache->folder, &disk) == 0 && (uint64_t)disk.f_bavail * disk.f_frsize >= 2 * size + SPARE_SPACE;
}

static struct error *write_entry(const char *path, const struct entry_header *header, struct span contents)
{
    struct file_output output;
    TRY(file_output_begin(path, &output));
    fwrite(header, sizeof *header, 1, output.stream);
    fwrite(contents.bytes, 1, contents.size, output.stream);
    return file_output_end(&output, 0600, NULL);
}

void file_cache_add(const struct file_cache *cache, const struct sha256 *key, struct span contents)
{
    uint64_t size = sizeof(struct entry_header) + contents.size;
    scratch_sweep(cache->folder);
    if (size <= cache->bound && disk_has_room(cache, size)) {
        struct entry_header header = header_for(key, contents);
        char *path = entry_path(cache, key);
        error_destroy(write_entry(path, &header, contents));
        free(path);
    }
    shrink_to(cache, cache->bound);
}
