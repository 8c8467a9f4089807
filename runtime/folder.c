/* Makes the recording's folder and files. Many processes may do so at once, and any may be killed half-way, so every
 * step can be repeated. */
#include "runtime.h"

#include <linux/resource.h>

void fill_file_header(struct file_header *header, struct file_format format, uint32_t header_size)
{
    header->version = format.version;
    header->header_size = header_size;
    __atomic_thread_fence(__ATOMIC_RELEASE); /* a reader trusts the rest once the magic is there */
    __builtin_memcpy(header->magic, format.magic, sizeof header->magic);
}

void start_path(struct runtime_state *state, uint64_t key)
{
    struct text *path = &state->path;
    text_set(path, state->folder.bytes);
    text_add(path, "/");
    text_add_hex(path, key);
}

void set_marker_path(struct runtime_state *state)
{
    text_set(&state->path, state->folder.bytes);
    text_add(&state->path, "/" RECORDING_MARKER_NAME);
}

int64_t create_file(const char *path, int32_t flags, bool is_private)
{
    return SYSTEM_CALL(__NR_openat, AT_FDCWD, path, flags | O_CREAT | O_NOFOLLOW | O_CLOEXEC, is_private ? 0600 : 0666);
}

bool path_exists(const char *path)
{
    return SYSTEM_CALL(__NR_access, path, 0) == 0;
}

bool is_within_size_limit(uint64_t size)
{
    struct rlimit64 limit = {0};
    return SYSTEM_CALL(__NR_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit) != 0 || size <= limit.rlim_cur;
}

int64_t write_all(int64_t descriptor, const void *bytes, uint64_t size)
{
    for (uint64_t done = 0; done < size;) {
        int64_t written = SYSTEM_CALL(__NR_write, descriptor, (const char *)bytes + done, size - done);
        if (written <= 0)
            return written ? written : -ENOSPC;
        done += (uint64_t)written;
    }
    return 0;
}

int64_t publish(struct runtime_state *state, const void *bytes, uint64_t size, bool is_private)
{
    struct text *aside = &state->other_path;
    if (!is_within_size_limit(size))
        return -EFBIG;
    uint64_t writer = process_identity(state, 0) ^ (uint64_t)SYSTEM_CALL(__NR_gettid) << 44 ^ state->host;
    text_set(aside, state->path.bytes);
    text_add(aside, ".");
    text_add_hex(aside, writer);
    int64_t descriptor = create_file(aside->bytes, O_WRONLY | O_TRUNC, is_private);
    if (descriptor < 0)
        return descriptor;
    int64_t failure = write_all(descriptor, bytes, size);
    system_close(descriptor);
    if (!failure)
        failure = SYSTEM_CALL(__NR_rename, aside->bytes, state->path.bytes);
    if (failure)
        SYSTEM_CALL(__NR_unlink, aside->bytes);
    return failure;
}

/* Creates the marker, or checks the one that is there. Gives -EPROTO for a recording of another kind or version. */
static int64_t prepare_marker(struct runtime_state *state)
{
    struct recording_marker marker = {.kind = runtime_kind};
    fill_file_header(&marker.file, RECORDING_FORMAT, sizeof marker);
    set_marker_path(state);
    int64_t size = system_read_file(state->path.bytes, state->buffer, sizeof state->buffer);
    if (size == -ENOENT)
        return publish(state, &marker, sizeof marker, false);
    for (size_t i = 0; size >= 0 && i < sizeof marker; i++)
        if (i >= (size_t)size || state->buffer[i] != ((const char *)&marker)[i])
            return -EPROTO;
    return size < 0 ? size : 0;
}

int64_t prepare_folder(struct runtime_state *state)
{
    int64_t failure = SYSTEM_CALL(__NR_mkdir, state->folder.bytes, 0777);
    if (failure && !path_exists(state->folder.bytes))
        return failure;
    failure = prepare_marker(state);
    if (failure)
        return failure;
    if (!state->tally && runtime_kind != RECORDING_COUNTS) /* counting needs no system call, even in a child */
        make_tally(state);
    start_path(state, graft_config.key);
    text_add(&state->path, MODULE_SUFFIX);
    return path_exists(state->path.bytes) ? 0
                                          : publish(state, config_place(graft_config.description),
                                                    graft_config.description_size, state->is_private);
}

int64_t reserve_space(int64_t descriptor, uint64_t offset, uint64_t size)
{
    if (!is_within_size_limit(offset + size))
        return -EFBIG;
    int64_t failure = SYSTEM_CALL(__NR_fallocate, descriptor, 0, offset, size);
    return failure == -EOPNOTSUPP ? SYSTEM_CALL(__NR_ftruncate, descriptor, offset + size) : failure;
}
