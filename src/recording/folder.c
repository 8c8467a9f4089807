/* Reads and writes the files in a recording's folder. create.c makes the folder itself. */
#include "recording/folder.h"

#include "base/files/file.h"
#include "base/files/procfs.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "recording/tally.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *recording_kind_name(enum recording_kind kind)
{
    static const char *const names[RECORDING_KINDS] = {
        [0] = "",
        [RECORDING_COUNTS] = "counts",
        [RECORDING_SAMPLES] = "samples",
        [RECORDING_CALLS] = "calls",
        [RECORDING_MEMORY] = "memory",
    };
    return names[kind];
}

struct file_header file_header_create(struct file_format format, size_t header_size)
{
    struct file_header header = {.version = format.version, .header_size = (uint32_t)header_size};
    memcpy(header.magic, format.magic, sizeof header.magic);
    return header;
}

struct error *recording_file_is_damaged(void)
{
    return error_create("is damaged; record again, or remove this file to read the rest");
}

struct error *file_header_read(struct cursor *file, struct file_format format, void *header, size_t size)
{
    struct file_header common;
    struct cursor start = *file;
    if (!cursor_read(&start, &common, sizeof common) || memcmp(common.magic, format.magic, sizeof common.magic) != 0)
        return recording_file_is_damaged();
    if (common.version > format.version)
        return error_create("has format version %u, from a newer Graft; upgrade to read it", common.version);
    cursor_read(file, header, size);
    cursor_take(file, common.header_size - size);
    return file->failed || !common.version ? recording_file_is_damaged() : NULL;
}

static bool has_suffix(const char *name, const char *suffix)
{
    return strlen(name) > strlen(suffix) && strcmp(name + strlen(name) - strlen(suffix), suffix) == 0;
}

bool folder_is_recording(const char *path)
{
    char *marker = text_format("%s/" RECORDING_MARKER_NAME, path);
    struct span bytes;
    error_destroy(file_map(marker, &bytes));
    bool is_recording =
        bytes.size >= strlen(RECORDING_MAGIC) && memcmp(bytes.bytes, RECORDING_MAGIC, strlen(RECORDING_MAGIC)) == 0;
    file_unmap(bytes);
    free(marker);
    return is_recording;
}

static struct error *read_file(const char *folder, const char *name, recording_file_reader *reader, void *context)
{
    char *path = text_format("%s/%s", folder, name);
    struct span bytes;
    struct error *error = file_map(path, &bytes);
    if (!error)
        error = error_about(path, reader(context, name, &bytes));
    file_unmap(bytes);
    free(path);
    return error;
}

static struct error *read_marker(void *kind, const char *name, struct span *bytes)
{
    (void)name;
    struct cursor cursor = cursor_over(*bytes);
    struct recording_marker marker = {0};
    TRY(file_header_read(&cursor, RECORDING_FORMAT, &marker, sizeof marker));
    *(enum recording_kind *)kind = marker.kind;
    return marker.kind && marker.kind < RECORDING_KINDS
               ? NULL
               : error_create("is of a kind that this Graft does not know; upgrade to read it");
}

struct error *recording_kind_of(const char *path, enum recording_kind *kind)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT ? error_create("%s: No such file or directory; `graft record` makes a recording", path)
                               : error_from_errno("%s", path);
    if (!folder_is_recording(path))
        return error_create("%s: is no recording; name a folder made by `graft record` or by an instrumented program",
                            path);
    return read_file(path, RECORDING_MARKER_NAME, read_marker, kind);
}

struct error *recording_expect_kind(const char *path, enum recording_kind kind)
{
    enum recording_kind found = kind;
    TRY(recording_kind_of(path, &found));
    if (found == kind)
        return NULL;
    return error_create("%s: is a `%s` recording, and kinds never mix; name a `%s` one", path,
                        recording_kind_name(found), recording_kind_name(kind));
}

struct error *recording_read_files(const char *path, const char *suffix, recording_file_reader *reader, void *context)
{
    text_vector names = {0};
    struct error *error = folder_list(path, &names);
    for (size_t i = 0; !error && i < names.count; i++)
        if (has_suffix(names.items[i], suffix))
            error = read_file(path, names.items[i], reader, context);
    texts_deinit(&names);
    return error;
}

uint64_t recording_count_losses(const char *path)
{
    text_vector names = {0};
    uint64_t losses = recording_read_tallies(path).lost;
    error_destroy(folder_list(path, &names));
    vector_for_each (name, &names)
        losses += strncmp(*name, RECORDING_LOSS_PREFIX, strlen(RECORDING_LOSS_PREFIX)) == 0;
    texts_deinit(&names);
    return losses;
}

struct error *recording_put_file(const char *path, const char *name, struct span contents)
{
    char *file = text_format("%s/%s", path, name);
    struct error *error = file_write(file, contents, file_default_mode());
    free(file);
    return error;
}

static struct error *copy_file(void *folder, const char *name, struct span *bytes)
{
    return recording_put_file(folder, name, *bytes);
}

struct error *recording_copy_files(const char *path, const char *suffix, const char *destination)
{
    return recording_read_files(path, suffix, copy_file, (void *)destination);
}

struct error *recording_put_losses(const char *path, uint64_t count)
{
    return count ? recording_put_tally(path, 0, count) : NULL;
}

struct error *recording_add_file(const char *path, const char *suffix, struct span contents, bool is_private)
{
    uint64_t seed = monotonic_nanoseconds() ^ (uint64_t)getpid() << 40;
    char *file = text_format("%s/%016" PRIx64 "%s", path, random_next(&seed), suffix);
    struct error *error = file_write(file, contents, file_default_mode() & (is_private ? S_IRWXU : ACCESSPERMS));
    free(file);
    return error;
}

bool file_is_private(const char *path)
{
    const mode_t readable_by_all = S_IRGRP | S_IROTH;
    struct stat status;
    return stat(path, &status) == 0 && (status.st_mode & readable_by_all) != readable_by_all;
}

bool recording_is_private(const char *path)
{
    text_vector names = {0};
    bool is_private = file_is_private(path);
    error_destroy(folder_list(path, &names));
    for (size_t i = 0; !is_private && i < names.count; i++) {
        char *file = text_format("%s/%s", path, names.items[i]);
        is_private = file_is_private(file);
        free(file);
    }
    texts_deinit(&names);
    return is_private;
}

mode_t recording_pass_on_privacy(const char *path)
{
    mode_t mask = umask(S_IRWXG | S_IRWXO);
    umask(recording_is_private(path) ? mask | S_IRWXG | S_IRWXO : mask);
    return mask;
}
